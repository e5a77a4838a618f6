import { runFlag } from '../../domain/flags.ts';
import { withLasting } from './flags.ts';
import type { Folds } from './types.ts';

export const examinationFolds = {
  'hidden/tests': (_, { seq, data: { files, command } }) => ({ hidden: { seq, command, paths: Object.keys(files) } }),
  'hidden/result': ({ hidden }, { seq, data: { output: _output, ...result } }) => ({
    hidden: hidden && { ...hidden, [result.when]: { ...result, seq } },
  }),
  'hidden/dropped': (state) => ({
    hidden: undefined,
    lastingFlags: withLasting(state, [runFlag('checks-edited', 'You dropped the hidden tests.')]),
  }),
  'inspection/start': (_, { seq, data }) => ({ inspection: { ...data, seq, calls: 0 } }),
  'inspection/call': ({ inspection }, { data }) => ({
    inspection: inspection && { ...inspection, calls: inspection.calls + Number(data.status !== 'not-run') },
  }),
  'inspection/end': ({ inspection }, { data }) => ({ inspection: inspection && { ...inspection, ...data } }),
} satisfies Folds;
