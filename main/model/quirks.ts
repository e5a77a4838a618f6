import type { Image } from '#shared/domain/model';
import type { ModelRequest } from './types.ts';
import type { Quirk, Target } from './wire.ts';

interface Remedy {
  quirk: Quirk;
  sign: RegExp;
  applies?(request: ModelRequest): boolean;
  /** Worth a try when a refusal names no cause that we know. */
  blind?: boolean;
  /** The sign is sure, whatever the status. */
  sure?: boolean;
}

const imagesOf = ({ messages }: ModelRequest) =>
  messages.flatMap((each) => (each.role === 'assistant' ? [] : (each.images ?? [])));
const hasReplay = ({ messages }: ModelRequest) => messages.some((each) => each.role === 'assistant' && each.replay);

const REMEDIES: Remedy[] = [
  { quirk: 'no-usage', sign: /stream_options|include_usage/i },
  { quirk: 'no-cache-control', sign: /cache_control/i },
  { quirk: 'no-cache-key', sign: /prompt_cache_key/i },
  { quirk: 'no-thinking', sign: /adaptive|thinking\.type|support thinking|\bthinking: extra/i },
  {
    quirk: 'needs-alternation',
    sign: /role \W*user\W* after (role )?\W*tool|roles? (must|should) (be )?alternat|alternat\w+ (between )?\W*user|(successive|consecutive) \W*user|user\W* (message|role|turn) (cannot|can't|may not|must not) (\w+ )?(follow|come after)/i,
    sure: true,
  },
  { quirk: 'needs-plain-ids', sign: /tool.call.ids?\b.{0,100}(length (of )?9|too long|maximum length)/i, sure: true },
  {
    quirk: 'no-encrypted-reasoning',
    sign: /encrypted content is not supported|reasoning\.encrypted_content|['"`]include['"`]/i,
  },
  {
    quirk: 'needs-reasoning',
    sign: /missing.{0,20}reasoning_content|reasoning_content.{0,60}(must be|missing|required)/i,
  },
  { quirk: 'needs-signature', sign: /thought.?signature/i },
  {
    quirk: 'no-schema',
    sign: /response.format|json.schema|(text|output_config)\.format|structured output|grammar/i,
    applies: (request) => Boolean(request.jsonSchema),
    blind: true,
  },
  {
    quirk: 'no-images',
    sign: /image|\bvision|multi.?modal/i,
    applies: (request) => imagesOf(request).length > 0,
    blind: true,
  },
  {
    quirk: 'no-replay',
    sign: /reasoning(?!.effort)|encrypted.content|signature|extra_content|thinking`? blocks?/i,
    applies: hasReplay,
  },
];

/** Some servers report what they do not support as a failure of their own, or as not found. */
const UNSUPPORTED = /not support|unsupported|that support|unavailable now|not permitted|unrecogni[sz]ed/i;
/** It blames one image, such as a download that is broken, and not images as such. */
const BAD_IMAGE =
  /invalid_(base64_)?image|image_(file_)?too_|image_parse|image_dimensions|image\.source|empty_image|image (dimensions )?exceed|process (input )?image/i;

export const withQuirk = (target: Target, quirk: Quirk): Target => ({ ...target, quirks: [...target.quirks, quirk] });

/** Less than this cannot be why a request is over a limit in bytes. */
const HEAVY_BYTES = 250_000;

/** The images of a request that are not sent to this target. */
export function imagesLeftOut({ quirks, unreadable }: Target, request: ModelRequest): Image[] {
  return imagesOf(request).filter((image) => quirks.includes('no-images') || unreadable.has(image));
}

/** Images weigh much in bytes and little in tokens, so the older half of them goes before the context is cut. */
export function withFewerImages(target: Target, request: ModelRequest): Target | undefined {
  const sent = target.quirks.includes('no-images')
    ? []
    : imagesOf(request).filter((one) => !target.unreadable.has(one));
  if (sent.reduce((bytes, { base64 }) => bytes + base64.length, 0) < HEAVY_BYTES) return undefined;
  for (const image of sent.slice(0, Math.ceil(sent.length / 2))) target.unreadable.add(image);
  return { ...target };
}

const untried = ({ quirks }: Target, request: ModelRequest) =>
  REMEDIES.filter(({ quirk, applies }) => !quirks.includes(quirk) && (applies?.(request) ?? true));

export const remedyNamedIn = (evidence: string, target: Target, request: ModelRequest): Remedy | undefined =>
  untried(target, request).find(({ sign }) => sign.test(evidence));

/** The target with the next change to try after an error. `refused`: its status blames the request. */
export function remedied(
  target: Target,
  evidence: string,
  request: ModelRequest,
  refused: boolean,
): Target | undefined {
  const { unreadable } = target;
  const certain = untried(target, request).find(({ sure, sign }) => sure && sign.test(evidence));
  if (certain) return withQuirk(target, certain.quirk);
  if (!refused && !UNSUPPORTED.test(evidence)) return undefined;
  const suspects = BAD_IMAGE.test(evidence) ? imagesOf(request).filter((image) => !unreadable.has(image)) : [];
  for (const image of suspects) unreadable.add(image);
  if (suspects.length > 0) return { ...target };
  const remedy =
    remedyNamedIn(evidence, target, request) ?? untried(target, request).find(({ blind }) => blind && refused);
  return remedy && withQuirk(target, remedy.quirk);
}
