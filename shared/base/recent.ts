/** A set that forgets its oldest members, so that it stays the same size all night. */
export class Recent {
  readonly #members = new Set<string>();

  constructor(readonly limit: number) {}

  has(member: string): boolean {
    return this.#members.has(member);
  }

  /** Says whether the member is new. */
  add(member: string): boolean {
    const known = this.#members.delete(member);
    this.#members.add(member);
    if (this.#members.size > this.limit) this.#members.delete(this.#members.values().next().value as string);
    return !known;
  }
}
