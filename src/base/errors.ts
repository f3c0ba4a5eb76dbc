/** subcost could not run. The message is meant for the user, and names the cause. */
export class SubcostError extends Error {
  override readonly name = "SubcostError";
}

/** The cause of a failure, without the system call and path that Node appends. */
export function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

export function isMissingFile(error: unknown): boolean {
  const code = (error as NodeJS.ErrnoException | null)?.code;
  return code === "ENOENT" || code === "ENOTDIR";
}
