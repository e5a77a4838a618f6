import type { RunEvent } from '#shared/log/events';
import { imagesOf } from '#shared/words/event';
import { useQuery } from '../bridge.ts';
import styles from './timeline.module.css';

function Image({ runId, blob, mediaType, alt }: { runId: string; blob: string; mediaType: string; alt: string }) {
  const base64 = useQuery('image', { runId, blob }).value;
  return base64 ? <img className={styles.image} alt={alt} src={`data:${mediaType};base64,${base64}`} /> : alt;
}

export function Images({ runId, event }: { runId: string; event: RunEvent }) {
  if (!('tool' in event.data && 'subject' in event.data)) return null;
  const { tool, subject } = event.data;
  return imagesOf(event).map((image) => (
    <Image key={image.blob} runId={runId} alt={`Image from ${tool} ${subject}`} {...image} />
  ));
}
