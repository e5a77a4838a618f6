/** Top-level names that the worker cannot write unless the person says so. */
export const PROTECTED_NAMES = ['.git', '.codex', '.agents'];
