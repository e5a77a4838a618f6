// What is asked of `gh` and `glab`.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { NightjarError } from '#shared/base/errors';
import type { PullRequestOpened } from '#shared/domain/pull-request';
import { attempt } from '../../base/attempt.ts';
import type { Programs } from './programs.ts';
import type { Remote } from './remote.ts';

const MAX_ATTACHED = 50;
const IMAGE = /!\[[^\]\n]*\]\((nightjar-\w+\.\w+)\)/g;

export interface Request {
  remote: Remote;
  branch: string;
  title: string;
}
/** The body, and a file that holds it. */
type Body = { text: string; file: string };

const flag = (name: string, value?: string | false) => (value ? [name, value] : []);
const ownerOf = ({ source }: Remote) => source?.path.split('/')[0];

const ghRepo = ({ project }: Remote) => flag('--repo', project && `${project.host}/${project.path}`);
const ghListing = z.array(
  z.object({
    number: z.int(),
    url: z.string().optional(),
    isCrossRepository: z.boolean().default(false),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
);
const glabUrl = (project: Remote['project']) => project && `https://${project.host}/${project.path}`;
const glabRepo = ({ project }: Remote) => flag('--repo', glabUrl(project));
const glabListing = z.array(
  z.object({
    iid: z.int(),
    web_url: z.string().optional(),
    source_project_id: z.int().optional(),
    target_project_id: z.int().optional(),
    author: z.object({ username: z.string() }).nullish(),
  }),
);

/** `open` passes over a stranger's request from a branch of the same name. */
const HOSTS = {
  gh: {
    list: ({ remote, branch }: Request) => [
      ...['pr', 'list', ...ghRepo(remote), '--head', branch, '--state', 'open'],
      ...['--json', 'number,url,isCrossRepository,headRepositoryOwner'],
    ],
    open: (listing: unknown, remote: Remote) =>
      ghListing
        .safeParse(listing)
        .data?.find(({ isCrossRepository, headRepositoryOwner: owner }) =>
          remote.isFork ? owner?.login.toLowerCase() === ownerOf(remote)?.toLowerCase() : !isCrossRepository,
        ),
    create: ({ remote, branch, title }: Request, { file }: Body) => [
      ...['pr', 'create', ...ghRepo(remote), '--head', remote.isFork ? `${ownerOf(remote)}:${branch}` : branch],
      ...[...flag('--base', remote.base), '--title', title, '--body-file', file],
    ],
    update: ({ remote, title }: Request, { file }: Body, number: number) => [
      ...['pr', 'edit', String(number), ...ghRepo(remote)],
      ...['--title', title, '--body-file', file],
    ],
  },
  glab: {
    list: ({ remote, branch }: Request) => [
      'mr',
      'list',
      ...glabRepo(remote),
      '--source-branch',
      branch,
      '--output',
      'json',
    ],
    open: (listing: unknown, remote: Remote) =>
      glabListing
        .safeParse(listing)
        .data?.filter((each) =>
          remote.isFork ? each.author?.username === ownerOf(remote) : each.source_project_id === each.target_project_id,
        )
        .map(({ iid, web_url }) => ({ number: iid, url: web_url }))[0],
    create: ({ remote, branch, title }: Request, { text }: Body) => [
      ...['mr', 'create', ...glabRepo(remote), ...flag('--head', glabUrl(remote.source)), '--source-branch', branch],
      ...[...flag('--target-branch', remote.base), '--title', title, '--yes', '--description', text],
    ],
    update: ({ remote, title }: Request, { text }: Body, number: number) => [
      ...['mr', 'update', String(number), ...glabRepo(remote)],
      ...['--title', title, '--yes', '--description', text],
    ],
  },
};
type Host = keyof typeof HOSTS;

/** A host's name often says which program is for it. */
export function programsFor({ project }: Remote): Host[] {
  if (/gitlab/i.test(project?.host ?? '')) return ['glab'];
  return /github|\.ghe\.com$/i.test(project?.host ?? '') ? ['gh'] : ['gh', 'glab'];
}

export const withoutImages = (body: string, kept: string[] = []): string =>
  body.replace(IMAGE, (image, name) => (kept.includes(name) ? image : '(A picture, which the saved report shows.)'));

/** The first of the programs that the host answers, and the request that is open there. */
async function lookUp({ run }: Programs, request: Request, names: [Host, ...Host[]]) {
  for (const name of names) {
    const { ok, stdout } = await run(name, HOSTS[name].list(request), request.remote.inert);
    if (ok)
      return {
        name,
        open: HOSTS[name].open(
          attempt(() => JSON.parse(stdout)),
          request.remote,
        ),
      };
  }
  // Creating one will say what is wrong.
  return { name: names[0] };
}

/** Opens the pull request, or updates the one that is open. `images` are in base64, by the names that the body has. */
export async function submit(
  programs: Programs,
  request: Request,
  names: [Host, ...Host[]],
  { body, images }: { body: string; images: Record<string, string> },
): Promise<PullRequestOpened> {
  const { run, cwd } = programs;
  const { name, open } = await lookUp(programs, request, names);
  const shown = Object.entries(images).filter(([image]) => body.includes(`](${image})`));
  // Only newer versions of gh upload pictures.
  const mayAttach = shown.length > 0 && name === 'gh';
  const help = mayAttach ? (await run(name, ['pr', open ? 'edit' : 'create', '--help'])).stdout : '';
  const attached = help.includes('--attach') ? shown.slice(0, MAX_ATTACHED) : [];
  for (const [image, base64] of attached) await writeFile(join(cwd, image), base64, 'base64');
  const kept = attached.map(([image]) => image);
  // The line's end keeps a body of "-" from opening glab's editor.
  const written = { text: `${withoutImages(body, kept).trimEnd()}\n`, file: join(cwd, 'body.md') };
  await writeFile(written.file, written.text);
  const args = open ? HOSTS[name].update(request, written, open.number) : HOSTS[name].create(request, written);
  const { ok, stdout, why } = await run(
    name,
    [...args, ...kept.flatMap((image) => ['--attach', image])],
    request.remote.inert,
  );
  if (!ok)
    throw new NightjarError('failed', `The branch is pushed, but ${name} failed. Mend that, and try again.\n${why}`);
  return {
    outcome: open ? 'updated' : 'opened',
    url:
      open?.url ??
      stdout
        .match(/^\s*https?:\/\/\S+/gm)
        ?.at(-1)
        ?.trim(),
  };
}

/** For a POSIX shell, or for PowerShell on Windows. */
function quoted(word: string): string {
  if (/^[\w/:.-]+$/.test(word)) return word;
  return `'${process.platform === 'win32' ? word.replace(/['‘’‚‛]/g, '$&$&') : word.replaceAll("'", "'\\''")}'`;
}

/** What the person can run themselves. The body is in `file`. */
export function commandsFor(request: Request, top: string, file: string): string[] {
  const { remote, branch } = request;
  const [name = 'gh'] = programsFor(remote);
  const words = HOSTS[name].create(request, { file, text: '' }).map(quoted);
  const ref = `refs/heads/${branch}`;
  return [
    `cd ${quoted(top)}`,
    ['git', 'push', '--no-verify', '--', remote.name, `${ref}:${ref}`].map(quoted).join(' '),
    [name, ...(name === 'gh' ? words : words.with(-1, `"$(cat ${quoted(file)})"`))].join(' '),
  ];
}
