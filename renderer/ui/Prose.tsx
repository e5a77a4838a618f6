import { memo } from 'react';
import Markdown, { type Components } from 'react-markdown';
import { headAndTail } from '#shared/base/text';
import styles from './ui.module.css';

/** Markdown's parser is slow on some long inputs. The timeline has the whole text. */
const MAX_CHARS = 6000;

// What a model writes never becomes a link or an image. Markdown leaves HTML as text.
const AS_TEXT: Components = {
  a: ({ children, href }) => (
    <span>
      {children} <code className="muted">{href}</code>
    </span>
  ),
  img: ({ alt, src }) => <code className="muted">{`[image: ${alt} ${src}]`}</code>,
};

export const Prose = memo(({ text }: { text: string }) => (
  <div className={`stack ${styles.prose}`}>
    <Markdown components={AS_TEXT} urlTransform={(url) => url}>
      {headAndTail(text, MAX_CHARS)}
    </Markdown>
  </div>
));
