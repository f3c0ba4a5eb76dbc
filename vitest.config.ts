import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// No test may see the Claude Code files of the machine that it runs on.
const nowhere = join(tmpdir(), "subcost-test-nowhere");

export default defineConfig({
  define: {
    SUBCOST_BUILD: JSON.stringify("test"),
    SUBCOST_WORKER: JSON.stringify(fileURLToPath(new URL("dist/worker.cjs", import.meta.url))),
  },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // Most tests wait for a child process, so no core need be kept free.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: {
      TZ: "UTC",
      SUBCOST_TEST_NPM_HOME: process.env.HOME ?? "",
      HOME: nowhere,
      CLAUDE_CONFIG_DIR: join(nowhere, ".claude"),
      SUBCOST_MANAGED_DIR: join(nowhere, "managed"),
      XDG_CACHE_HOME: join(nowhere, "cache"),
      XDG_DATA_HOME: join(nowhere, "data"),
    },
  },
});
