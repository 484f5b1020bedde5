// Fields that are typed in. Their text counts when it is finished, and is not overwritten until then.

export class Field {
  /** `commit(text)` is called on Enter, on leaving the field, and on a choice made without the keys. */
  constructor(input, commit) {
    this.input = input;
    const finish = () => {
      if (!this.edited) return;
      this.edited = false;
      commit(input.value);
    };
    input.onkeydown = ({ key, isComposing }) => {
      this.typing = true;
      if (key === "Enter" && !isComposing) finish();
      else if (key === "Backspace" || key === "Delete") this.edited = true; // a half-cleared time tells of no input
    };
    input.onpointerdown = () => (this.typing = false);
    input.oninput = () => {
      this.edited = true;
      if (input.type === "search" && !input.value) finish();
    };
    input.onchange = () => this.typing || finish();
    input.onblur = () => {
      this.typing = false;
      finish();
    };
    addEventListener("popstate", () => (this.edited = false), { capture: true });
  }

  show(value) {
    if (!this.edited && (this.input.value !== `${value}` || this.input.validity.badInput))
      this.input.value = value;
  }
}
