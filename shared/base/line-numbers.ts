// The form in which `read` shows a file's lines.

export const numbered = (line: string, number: number): string => `${number}\t${line}`;

/** Also as other tools print it, which a model may imitate. */
export const LINE_NUMBER = /^ *(\d+)[\t→]/;

export const withoutLineNumbers = (text: string): string =>
  text
    .split('\n')
    .map((line) => line.replace(LINE_NUMBER, ''))
    .join('\n');
