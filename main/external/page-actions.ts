import type { Locator, Page } from 'playwright-core';
import * as z from 'zod';

export const ACTIONS = ['open', 'read', 'click', 'type', 'screenshot'] as const;

export const DEFAULT_VIEWPORT = '1280x800';

export function sizeOf(viewport: string): { width: number; height: number } {
  const [, width, height] = /^(\d+)x(\d+)$/.exec(viewport) ?? [];
  return { width: Number(width), height: Number(height) };
}

const viewport = z
  .string()
  .refine(
    (text) => Object.values(sizeOf(text)).every((side) => side >= 100 && side <= 4000),
    'The viewport must be a width and a height from 100 to 4000, like 390x844',
  );

export const argsSchema = z.object({
  action: z.enum(ACTIONS),
  url: z.string().optional(),
  target: z.string().trim().optional(),
  text: z.string().optional(),
  hosts: z.array(z.string()).max(20).optional(),
  offset: z.int().min(0).optional(),
  viewport: viewport.optional(),
});
export type BrowserArgs = z.infer<typeof argsSchema>;

/** A line of the page's outline, such as `checkbox "Done" [checked]:`, and perhaps which of its matches is meant. */
const OUTLINE_LINE = /^([a-z]+)(?: "(.*)")?(?: \[[\w=]+\])*:?(?: (\d+))?$/s;

/** A target is words that a person can judge on a request, and that still hold when the page is loaded again. */
function locate(page: Page, target: string): Locator {
  // The outline is YAML, which quotes a line that holds a colon.
  const line = target.replace(/^- /, '').replace(/^'(.*)'/s, (_, inner) => inner.replaceAll("''", "'"));
  const [, role, name, position] = OUTLINE_LINE.exec(line) ?? [];
  if (!role || (name === undefined && line.includes('['))) return page.locator(line);
  const byRole = page.getByRole(role as Parameters<Page['getByRole']>[0], {
    name: name?.replace(/\\(.)/g, '$1'),
    exact: true,
  });
  // A bare word can be a role or a tag.
  const matches = name === undefined ? byRole.or(page.locator(role)) : byRole;
  return position ? matches.nth(Number(position) - 1) : matches;
}

async function only(page: Page, target: string): Promise<Locator> {
  const matches = locate(page, target);
  await matches
    .first()
    .waitFor({ state: 'attached', timeout: 3000 })
    .catch(() => {});
  const count = await matches.count().catch(() => 0);
  if (count === 1) return matches;
  throw new Error(
    count === 0
      ? 'Nothing matches the target. Give a role and name from the page, like button "Save", or CSS, like input[name=q].'
      : `${count} elements match the target. Choose one by number, like link "More" 2, or li >> nth=1 for CSS.`,
  );
}

export async function act(page: Page, { action, target = '', text = '' }: BrowserArgs): Promise<void> {
  if (action === 'click') await (await only(page, target)).click();
  if (action !== 'type') return;
  const field = await only(page, target);
  const value = text.replace(/\n$/, '');
  if (await field.evaluate((element) => element.tagName === 'SELECT')) await field.selectOption(value);
  else await field.fill(value);
  if (value !== text) await field.press('Enter');
}
