import { type PriceList, priceList } from "../../aggregator/prices.js";
import { messageOf, reasonOf, SubcostError } from "../../base/errors.js";
import { parseObject } from "../../base/json.js";
import { distinct, entryOf } from "../../base/lists.js";
import type { Expectations, Policy } from "../../model/policy.js";
import {
  CONFIG_FILE_NAME,
  ENFORCE_MODES,
  expectationsOf,
  policyFoldersOf,
  policySearchOrder,
} from "../../model/policy.js";
import type { UserConfig } from "../../model/policy-schema.js";
import { TOKEN_KINDS } from "../../model/request.js";
import { withoutControls } from "../../table/units.js";
import { notGuardingSentence } from "../words.js";
import type { Host } from "./engine.js";
import { parentOf, paths } from "./folders.js";

/** A project's `subcost.config.json`. With no such file, its path is empty and it asks for nothing. */
export interface PolicyFile {
  path: string;
  /** With blanks in place of its comments. */
  text: string;
  policy: Policy & Pick<UserConfig, "prices">;
  expectations: Expectations;
  prices: PriceList;
}

export const NO_POLICY: PolicyFile = { path: "", text: "", policy: {}, expectations: new Map(), prices: priceList() };

// The module can load no package, so zod cannot check the file here. A test holds these checks to the schema.
type Check = (value: unknown) => boolean;

const isAmount = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0;
const isCount: Check = (value) => isAmount(value) && Number.isSafeInteger(value);
const isText: Check = (value) => typeof value === "string";
const isObject = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);
const everyValue =
  (check: Check): Check =>
  (value) =>
    isObject(value) && Object.values(value).every(check);

function badKeyOf(value: object, checks: Record<string, Check>): string | undefined {
  return Object.entries(value).find(([key, field]) => !Object.hasOwn(checks, key) || !checks[key]?.(field))?.[0];
}

function shaped(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  return (value) =>
    isObject(value) &&
    Object.keys(required).every((key) => key in value) &&
    badKeyOf(value, { ...required, ...optional }) === undefined;
}

const RATES = Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, isAmount]));
const isPrice = shaped(RATES, { fast: shaped(RATES), longPrompt: shaped({ over: isAmount, rates: shaped(RATES) }) });

const CHECKS: Record<keyof UserConfig, Check> = {
  $schema: isText,
  version: (value) => value === 1,
  expect: everyValue((names) =>
    Array.isArray(names) ? names.length > 0 && names.every(isText) : isText(names) && !!names,
  ),
  maxCost: isAmount,
  maxAgentCost: isAmount,
  maxAgents: isCount,
  maxStartupTokens: isCount,
  maxLimitPercent: (value) => isAmount(value) && value <= 100,
  enforce: (value) => ENFORCE_MODES.some((mode) => mode === value),
  prices: shaped({}, { multiplier: (value) => isAmount(value) && value > 0, models: everyValue(isPrice) }),
};

const STRING_OR_COMMENT = /"(?:\\.|[^"\\])*"|\/\/.*|\/\*[\s\S]*?\*\//g;
const STRING_OR_TRAILING_COMMA = /"(?:\\.|[^"\\])*"|,(?=\s*[\]}])/g;
const blankUnlessString = (found: string): string => (found.startsWith('"') ? found : found.replace(/[^\n]/g, " "));

export function parsePolicy(path: string, saved: string): PolicyFile {
  const text = saved
    .replace(/^\ufeff/, "")
    .replace(STRING_OR_COMMENT, blankUnlessString)
    .replace(STRING_OR_TRAILING_COMMA, blankUnlessString);
  const value = parseObject(text);
  if (!value) throw new SubcostError(`Cannot read ${path}: it is not valid JSON.`);
  const badKey = badKeyOf(value, CHECKS);
  if (badKey !== undefined) throw new SubcostError(`${path} is not valid at "${badKey}". subcost guard says why.`);
  const policy = value as UserConfig;
  return { path, text, policy, expectations: expectationsOf(policy), prices: priceList(policy.prices) };
}

function foldersUpwards(folder: string): string[] {
  return folder && folder !== parentOf(folder) ? [folder, ...foldersUpwards(parentOf(folder))] : [folder];
}

/** Looks where the command hooks do. It reads the file at every request, so that an edit applies at once. */
export class PolicyReader {
  #latest = { saved: "", file: NO_POLICY };
  /** Why there is no policy, for as long as that lasts. */
  #fault: string | undefined;
  readonly #repos = new Map<string, Promise<{ root?: string } | null | undefined>>();

  /** The user is told each time that a policy stops holding. */
  async read(host: Host): Promise<PolicyFile> {
    try {
      const file = await this.#load(host);
      this.#fault = undefined;
      return file;
    } catch (error) {
      const fault = messageOf(error);
      if (fault !== this.#fault) host.ui.log(withoutControls(notGuardingSentence(fault)));
      this.#fault = fault;
      return NO_POLICY;
    }
  }

  async #load(host: Host): Promise<PolicyFile> {
    const path = await this.#find(host);
    const earlierPath = this.#latest.file.path;
    if (!path && earlierPath) throw new SubcostError(`${earlierPath} is gone, or the session has left its project.`);
    if (!path) return NO_POLICY;
    const saved = await host.fs.read(path).catch((error: unknown) => {
      throw new SubcostError(`Cannot read ${path}: ${reasonOf(error)}.`);
    });
    if (saved !== this.#latest.saved || path !== this.#latest.file.path) {
      this.#latest = { saved, file: parsePolicy(path, saved) };
    }
    return this.#latest.file;
  }

  async #find(host: Host): Promise<string | undefined> {
    const [cwd, root] = await Promise.all([host.session.cwd(), host.session.root()]);
    const repo = await entryOf(this.#repos, root, () => host.session.repo().catch(() => undefined));
    const fromMainCheckout = repo?.root ? foldersUpwards(repo.root) : [];
    const searchFrom = (start: string): string[] => policySearchOrder(foldersUpwards(start), fromMainCheckout);
    for (const folder of distinct(policyFoldersOf(root, cwd).flatMap(searchFrom))) {
      const path = paths.join(folder, CONFIG_FILE_NAME);
      // A folder that may not be looked into holds no policy for this user.
      if (await host.fs.exists(path).catch(() => false)) return path;
    }
    return undefined;
  }
}
