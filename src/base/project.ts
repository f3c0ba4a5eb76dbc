import { isAbsolute, join, posix, relative, win32 } from "node:path";
import { isFolder, realPathOf } from "./files.js";
import { mainCheckoutOf, repositoryOf } from "./git.js";
import { outsideOwnWorktree, WINDOWS_PATH } from "./ids.js";
import { memoize } from "./lists.js";

/**
 * One name for a working folder, however it is spelled and whichever worktree it lies in.
 * A path that is not on this disk, as a teammate's, goes by its text alone.
 */
export const projectOf = memoize((cwd: string): string => {
  const isWindows = WINDOWS_PATH.test(cwd);
  const style = isWindows ? win32 : posix;
  if (!style.isAbsolute(cwd)) return cwd;
  const folder = style.resolve(outsideOwnWorktree(style.normalize(cwd)) || style.sep);
  // Looking at a network share would connect to it.
  const isHere = isAbsolute(folder) && !folder.startsWith("\\\\") && isFolder(folder);
  if (isHere) return inMainCheckout(realPathOf(folder)).normalize("NFC");
  return (isWindows ? folder.charAt(0).toUpperCase() + folder.slice(1).toLowerCase() : folder).normalize("NFC");
});

function inMainCheckout(folder: string): string {
  const root = repositoryOf(folder);
  const checkout = root && mainCheckoutOf(root);
  return root && checkout ? join(realPathOf(checkout), relative(root, folder)) : folder;
}
