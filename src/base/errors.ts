/** subcost could not run. The message is meant for the user, and names the cause. */
export class SubcostError extends Error {
  override readonly name = "SubcostError";
}

/** The cause of a failure, without the system call and path that Node appends. */
export function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? message;
}

/** For a fault that subcost did not foresee, where only the system's own words say which file it was. */
export function messageOf(error: unknown): string {
  if (error instanceof SubcostError) return error.message;
  const { path, syscall } = (error ?? {}) as NodeJS.ErrnoException;
  if (syscall === "uv_cwd") return "The current folder has been deleted. Change to one that exists.";
  return `Could not finish: ${reasonOf(error)}${path ? ` (${path})` : ""}.`;
}

export function isMissingFile(error: unknown): boolean {
  const code = (error as NodeJS.ErrnoException | null)?.code;
  return code === "ENOENT" || code === "ENOTDIR";
}
