export const filled = (texts: string[]): string[] => texts.map((text) => text.trim()).filter(Boolean);

export const linesOf = (text: string): string[] => filled(text.split('\n'));

export const numberIn = (text: string): number | undefined => (text.trim() ? Number(text) : undefined);

export const textOf = (value?: number | string | null): string => String(value ?? '');
