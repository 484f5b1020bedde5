// The search over posts, "about", and the filters by author and language.

import { button, byId, el, fill } from "./dom.js";
import { Field } from "./fields.js";
import { LISTS } from "./view.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const CHIPS = {
  author: (name) => `Only ${name}`,
  not_author: (name) => `Without ${name}`,
  lang: (code) => (/^[a-z]{2,3}$/i.test(code) ? LANGUAGES.of(code) : code),
};

export class Query {
  constructor(view, about) {
    this.view = view;
    const words = (text) => text.trim() || null;
    this.match = new Field(byId("match"), (text) => view.set({ match: words(text), trace: null }));
    this.about = new Field(byId("about"), (text) =>
      view.set({ about: words(text), show: "summary", trace: null }),
    );
    for (const name of ["author", "not_author"])
      new Field(byId(name), (text) => {
        byId(name).value = "";
        if (text.trim()) this.add(name, text.trim());
      });
    const option = (value) => el("option", { value }, CHIPS.lang(value));
    byId("lang").append(...about.languages.map(option).sort((a, b) => a.text.localeCompare(b.text)));
    byId("lang").onchange = ({ target }) => {
      this.add("lang", target.value);
      target.value = "";
    };
    byId("more-filters").onclick = ({ currentTarget }) => {
      byId("filters").hidden = !byId("filters").hidden;
      currentTarget.setAttribute("aria-expanded", !byId("filters").hidden);
    };
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input, select")) return;
      event.preventDefault();
      byId("match").focus();
    });
  }

  add(list, name) {
    this.view.set({ [list]: [...this.view[list], name], trace: null });
  }

  update() {
    const { view } = this;
    this.match.show(view.match ?? "");
    this.about.show(view.about ?? "");
    const chip = (list, name) => {
      const drop = () => {
        view.set({ [list]: view[list].filter((other) => other !== name) });
        byId("more-filters").focus();
      };
      const text = CHIPS[list](name);
      return button([el("bdi", {}, text), " ✕"], drop, { "aria-label": `Drop the filter: ${text}` });
    };
    fill(
      byId("chips"),
      LISTS.map((list) => view[list].map((name) => chip(list, name))),
    );
  }
}
