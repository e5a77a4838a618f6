/** What stands before the worker's reason for a `blocked` that came too early to stop the run. */
export const obstacleWords = (round: number): string => `In round ${round} the worker said that it was blocked`;
