import { headAndTail } from '#shared/base/text';

const FAILURE =
  /^\s*(?:not ok\b|E {2,}|[✗✖×●])|\b(?:FAIL(?:ED|URE)?|ERROR|\w*Error|panicked)\b|\berror(?:\[\w+\]| TS\d+)?:/;
const LINES_AFTER = 8;

/** A failed command's output, cut to size. A test runner prints its failures among hundreds of passes, so those lines come first. */
export function failureExcerpt(output: string, limit: number): string {
  if (output.length <= limit) return output;
  const tailStart = output.indexOf('\n', output.length - Math.floor(limit / 3)) + 1;
  const kept: string[] = [];
  let last = Number.NEGATIVE_INFINITY;
  for (const [index, line] of output.slice(0, tailStart).split('\n').entries()) {
    const shown = line.slice(0, 300);
    if (FAILURE.test(shown)) {
      if (index > last + LINES_AFTER + 1) kept.push('…');
      last = index;
    }
    if (index <= last + LINES_AFTER) kept.push(shown);
  }
  if (kept.length === 0) return headAndTail(output, limit);
  return `${kept.join('\n').slice(0, Math.floor((2 * limit) / 3) - 3)}\n…\n${output.slice(tailStart)}`.toWellFormed();
}
