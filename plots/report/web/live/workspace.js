// The live page's one state: every draft of this tab, and which of them is in view. The address follows it, and it follows the address.
import { addressOf, linkTo, readAddress, storedWork, storeWork } from "./address.js";
import { Draft } from "./draft.js";

// Browsers limit how often a page may change its address.
const betweenKeepings = 350;
// Marks an entry of the history that this tab has made, whose address can only be older than its draft.
const ownEntry = "pileup";

export class Workspace {
  drafts = new Map(storedWork().map((work) => [addressOf(work.source), new Draft(work)]));
  /** Until the first is opened, an empty one. */
  draft = new Draft({ source: { kind: "upload", name: "" } });
  /** Says what went wrong with the last link or dropped file. */
  complaint = "";
  keeping = 0;

  /** @param {() => void} onOpen Is called once another draft is in view, or a link has changed this one. */
  constructor(onOpen) {
    this.onOpen = onOpen;
    // A reload loses the mark if the address has changed since it began.
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    if (navigation?.type === "reload") history.replaceState(ownEntry, "");
    addEventListener("popstate", () => this.followAddress());
    addEventListener("beforeunload", (event) => {
      if (!this.store() && [...this.drafts.values()].some(({ isChanged }) => isChanged)) event.preventDefault();
    });
    addEventListener("pagehide", () => this.store());
  }

  store() {
    return storeWork([...this.drafts.values()].map(({ work }) => work));
  }

  /** @param {import("./service.js").Source} source */
  draftOf({ kind, name }) {
    const draft = this.drafts.get(addressOf({ kind, name })) ?? new Draft({ source: { kind, name } });
    this.drafts.set(addressOf({ kind, name }), draft);
    return draft;
  }

  /**
   * Shows a draft, so that Back leads to the one before.
   * @param {Draft} draft
   */
  open(draft) {
    if (draft !== this.draft && this.draft.work.source.name) history.pushState(ownEntry, "", addressOf(draft.work.source));
    this.show(draft, "");
  }

  /**
   * @param {Draft} draft
   * @param {string} complaint
   */
  show(draft, complaint) {
    [this.draft, this.complaint] = [draft, complaint];
    this.onOpen();
  }

  /** Shows what the address names, and says whether it names anything. What a link replaces, Undo brings back. */
  async followAddress() {
    const [link, hash] = [readAddress(), location.hash];
    if (!link) return false;
    const isKnown = history.state === ownEntry && this.drafts.has(addressOf(link.source));
    clearTimeout(this.keeping);
    const carried = isKnown ? {} : await link.carried().catch(() => null);
    this.keeping = 0;
    if (hash !== location.hash) return true;
    const draft = this.draftOf(link.source);
    if (!isKnown) draft.work.variant = link.variant;
    if (carried?.text !== undefined) draft.setText(carried.text);
    if (carried?.pinned !== undefined) draft.pin(carried.pinned);
    draft.work.files = { ...draft.work.files, ...carried?.files };
    if (link.source.kind === "upload" && !draft.work.saved) draft.follow({ text: draft.now.text, crlf: false });
    this.show(draft, carried ? "" : "This link is damaged, or too large: the changes that it carried are not shown.");
    return true;
  }

  /** Brings the storage and the address up to date, soon. */
  keep() {
    this.keeping ||= setTimeout(async () => {
      const [{ draft }, hash] = [this, location.hash];
      this.keeping = 0;
      if (!draft.work.source.name) return;
      this.store();
      const { address } = await linkTo(draft);
      if (draft === this.draft && hash === location.hash) history.replaceState(ownEntry, "", address);
    }, betweenKeepings);
  }
}
