import { largest, median } from "../../base/lists.js";
import { promptSize } from "../../model/tokens.js";
import type { Explanation } from "../../spend/breakdown.js";
import { explain } from "../../spend/breakdown.js";
import { spendOf } from "../../spend/charge.js";
import type { PriceList } from "../../spend/price-list.js";
import { replayUnderWindow, wouldCompact } from "../compaction.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import { isFaithful } from "../what-if.js";
import { NO_FIX, Site } from "./fixes.js";
import type { Choices } from "./plan.js";

/** The first is suggested, in every scope. */
const WINDOWS = [200_000, 400_000] as const;
const [WINDOW] = WINDOWS;
const VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const TOLERANCE = 0.05;

interface Breaks {
  usd: number;
  sizes: number[];
  sessions: number;
}

const noBreaks = (): Breaks => ({ usd: 0, sizes: [], sessions: 0 });

function addBreaks(breaks: Breaks, { parts, idlePrompts }: Explanation): void {
  breaks.usd += parts.get("miss:idle") ?? 0;
  breaks.sessions += Math.min(idlePrompts.length, 1);
  for (const size of idlePrompts) breaks.sizes.push(size);
}

/** For the main conversation, which reads itself again at every request, and writes itself again after a break. */
export class ConversationAdviser {
  #site: Site | undefined;
  readonly #long = { runs: 0, realUsd: 0, asRunUsd: 0, overlapUsd: 0, largestPrompt: 0 };
  readonly #options = WINDOWS.map((window) => ({ window, savingUsd: 0, compactions: 0 }));
  /** As they were, and as earlier compaction would leave them. */
  readonly #breaks = noBreaks();
  readonly #breaksAfterCompacting = noBreaks();

  /** `overlapUsd` is what other advice saves on the same tokens. */
  add(run: PricedRun, prices: PriceList, overlapUsd: number): void {
    const { requests } = run.log;
    const isLong = wouldCompact(requests, WINDOW);
    addBreaks(this.#breaks, run.explanation);
    if (!isLong) addBreaks(this.#breaksAfterCompacting, run.explanation);
    if (!isLong) return;

    const asRunUsd = spendOf(replayUnderWindow(requests).requests, prices).costUsd;
    for (const option of this.#options) {
      const replayed = replayUnderWindow(requests, option.window);
      option.savingUsd += asRunUsd - spendOf(replayed.requests, prices).costUsd;
      option.compactions += replayed.compactions;
      if (option.window === WINDOW) addBreaks(this.#breaksAfterCompacting, explain(replayed.requests, prices));
    }
    const long = this.#long;
    long.runs++;
    long.realUsd += run.spend.costUsd;
    long.asRunUsd += asRunUsd;
    long.overlapUsd += overlapUsd;
    long.largestPrompt = Math.max(long.largestPrompt, largest(requests.map(({ tokens }) => promptSize(tokens))) ?? 0);
    this.#site ??= new Site(run);
    this.#site.add(run);
  }

  finish({ smallestSaving }: Choices): Advice[] {
    const compact = this.#compactAdvice().filter(({ savingUsd }) => savingUsd >= smallestSaving);
    const { usd, sizes, sessions } = this.#breaks;
    const savingUsd = compact.length > 0 ? Math.min(usd, this.#breaksAfterCompacting.usd) : usd;
    if (savingUsd < smallestSaving || sizes.length === 0) return compact;
    const tokens = Math.round(median(sizes) ?? 0);
    return [
      ...compact,
      {
        kind: "breaks",
        type: "main",
        runs: sessions,
        savingUsd,
        fix: NO_FIX,
        costUsd: usd,
        breaks: sizes.length,
        tokens,
      },
    ];
  }

  #compactAdvice(): Advice[] {
    const { runs, realUsd, asRunUsd, overlapUsd, largestPrompt } = this.#long;
    const fix = this.#site && windowFix(this.#site);
    if (!fix || !isFaithful(asRunUsd, realUsd, TOLERANCE)) return [];
    const options = this.#options
      .map((option) => ({ ...option, savingUsd: option.savingUsd - overlapUsd }))
      .filter(({ window, savingUsd }) => window === WINDOW || savingUsd > 0);
    const { savingUsd = 0, compactions = 0 } = options[0] ?? {};
    return [
      {
        kind: "compact",
        type: "main",
        runs,
        savingUsd,
        fix,
        window: WINDOW,
        compactions,
        largestPrompt,
        costUsd: realUsd,
        options,
      },
    ];
  }
}

/** Null when today's config has so small a window already. */
function windowFix(site: Site): Fix | null {
  const { settings } = site.latest.session;
  const [variable, setting] = [settings.variable(VARIABLE), settings.setting("autoCompactWindow")];
  if (Number((variable ?? setting)?.value) <= WINDOW) return null;
  if (variable) return site.changeFix(variable, VARIABLE, String(WINDOW));
  if (setting) return site.changeFix(setting, "autoCompactWindow", WINDOW);
  return site.has("autoCompactSetting")
    ? site.settingsFix("add-setting", "autoCompactWindow", WINDOW)
    : site.settingsFix("add-variable", VARIABLE, String(WINDOW));
}
