/** Many tests run the built command, also under a bare `npx vitest`. */
export async function setup() {
  await import("../../scripts/ready.mjs");
}
