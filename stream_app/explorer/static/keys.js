// Groups of buttons that are one stop for Tab, with the arrow keys moving inside them.

const STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** Make a group of the buttons in `node`. Call it again whenever they have been filled in. */
export function oneTabStop(node) {
  const buttons = [...node.querySelectorAll("button")];
  const stopAt = (stop) => buttons.forEach((one) => (one.tabIndex = one === stop ? 0 : -1));
  stopAt(buttons.includes(document.activeElement) ? document.activeElement : buttons[0]);
  node.onkeydown = (event) => {
    if (!(event.key in STEPS) || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = Math.min(buttons.length - 1, Math.max(0, buttons.indexOf(event.target) + STEPS[event.key]));
    stopAt(buttons[next]);
    buttons[next].focus();
    event.preventDefault();
  };
}
