export const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

export const numberIn = (text: string): number | undefined => (text.trim() ? Number(text) : undefined);

export const textOf = (value?: number | string | null): string => String(value ?? '');
