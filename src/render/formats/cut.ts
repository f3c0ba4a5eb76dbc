import { distinct, groupBy, smallest } from "../../base/lists.js";
import { widthOf } from "./wrap.js";

const MARK = "…";
const BRANCHES = /^[│├└ ]*[├└] /;
const SHORTEST_HEAD = 3;

export function branchesOf(text: string): string {
  return BRANCHES.exec(text)?.[0] ?? "";
}

function headOf(text: string, width: number): string {
  let head = "";
  for (const letter of text) {
    if (widthOf(head + letter) > width) break;
    head += letter;
  }
  return head;
}

function cutAtEnd(text: string, width: number): string {
  return widthOf(text) <= width ? text : headOf(text, width - 1) + MARK;
}

function sharedLength(one: string, other = ""): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** Keeps its start, and goes on at the word in which it differs from the name most like it. */
function cutInMiddle(name: string, differsAt: number, width: number): string {
  const shared = name.slice(0, differsAt);
  const word = /[\p{L}\p{N}]{0,6}$/u.exec(shared)?.[0] ?? "";
  const rest = word + name.slice(differsAt) || name.slice(-SHORTEST_HEAD);
  const headWidth = Math.max(SHORTEST_HEAD, Math.floor(width / 3), width - 1 - widthOf(rest));
  const head = headOf(name, headWidth) + MARK;
  return head + cutAtEnd(rest, width - widthOf(head));
}

/** Cuts texts to a width so that those which differ still do. The branches of a tree are no part of a name. */
export function cutApart(texts: readonly string[], width: number): string[] {
  if (texts.every((text) => widthOf(text) <= width)) return [...texts];
  const nameOf = (text: string): string => text.slice(branchesOf(text).length);
  const textsByName = groupBy(texts, nameOf);
  const names = distinct(texts.map(nameOf)).sort();
  const cuts = new Map<string, string>();
  const taken = new Set<string>();
  names.forEach((name, index) => {
    const room = smallest((textsByName.get(name) ?? []).map((text) => width - branchesOf(text).length)) ?? width;
    if (widthOf(name) <= room) return;
    const differsAt = Math.max(sharedLength(name, names[index - 1]), sharedLength(name, names[index + 1]));
    const cut = differsAt < headOf(name, room - 1).length ? cutAtEnd(name, room) : cutInMiddle(name, differsAt, room);
    // Names can differ in more places than there is room to show.
    let unique = cut;
    for (let number = 2; taken.has(unique); number++) unique = `${cutAtEnd(cut, room - `#${number}`.length)}#${number}`;
    taken.add(unique);
    cuts.set(name, unique);
  });
  return texts.map((text) => branchesOf(text) + (cuts.get(nameOf(text)) ?? nameOf(text)));
}
