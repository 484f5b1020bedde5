// The curve that chose the number of topics, as a plotly figure.

/** The measures by which the number of topics was chosen, one above the other, with the choice marked. */
export function curveFigure({ curve, topics }, { colours }) {
  const trials = curve.toSorted((a, b) => a.topics - b.topics);
  const x = trials.map((trial) => trial.topics);
  const measures = [
    ["perplexity", "Held-out perplexity", ","],
    ["similarity", "Similarity of topics", "~r"],
    ["empty", "Topics with no posts", "~%"],
  ];
  const top = (at) => 1 - at * 0.37;
  const axes = measures.map(([measure, , tickformat], at) => [
    `yaxis${at ? at + 1 : ""}`,
    {
      domain: [top(at) - 0.26, top(at)],
      range: measure === "empty" ? [0, Math.max(0.1, ...trials.map((trial) => trial.empty))] : undefined,
      tickformat,
      nticks: 4,
      gridcolor: colours.rule,
      zeroline: false,
    },
  ]);
  return {
    data: measures.map(([measure], at) => ({
      type: "scatter",
      mode: "lines+markers",
      x,
      y: trials.map((trial) => trial[measure]),
      yaxis: `y${at ? at + 1 : ""}`,
      cliponaxis: false,
      line: { color: colours.volume, width: 1.5 },
      marker: {
        size: x.map((count) => (count === topics ? 11 : 6)),
        color: x.map((count) => (count === topics ? colours.burst : colours.volume)),
        opacity: 1,
        line: { width: 0 },
      },
    })),
    layout: {
      height: 320,
      margin: { l: 52, r: 12, t: 22, b: 44 },
      xaxis: {
        type: "log",
        tickvals: x,
        ticklabelstandoff: 6,
        anchor: "y3",
        showgrid: false,
        title: { text: "Number of topics, K", font: { size: 12 } },
      },
      ...Object.fromEntries(axes),
      annotations: measures.map(([, text], at) => ({
        text,
        xref: "paper",
        yref: "paper",
        x: 0,
        y: top(at),
        xanchor: "left",
        yanchor: "bottom",
        showarrow: false,
        font: { color: colours.ink },
      })),
    },
  };
}
