// What a span had to follow, and what had to follow it. A link is {from, to, at, why}: two spans, the time at
// which the first let the second go on, and a few words.

// Made when first needed, so that a large report opens sooner.
let linkIndex;
const indexed = () => linkIndex ??= {
  from: groupBy(profile.edges, 'from'),
  to: groupBy(profile.edges, 'to'),
  previous: groupBy(profile.spans.filter(({next}) => next >= 0), 'next'),
};

// One link for each span at the `far` end of the span's edges, with the reason that says most.
function followEdges(span, near, far) {
  const links = new Map();
  for (const edge of indexed()[near].get(span.index) ?? []) {
    if (edge.from === edge.to || links.get(edge[far])?.why) continue;
    const [from, to] = [profile.spans[edge.from], profile.spans[edge.to]];
    const why = edge.resource ? `on “${profile.names[edge.resource]}”` : edge.submits ? 'by submitting' : '';
    links.set(edge[far], {from, to, at: clamp(endOf(from) - edge.early, from.begin, endOf(from)), why});
  }
  return [...links.values()];
}

const resumption = (from) => ({from, to: profile.spans[from.next], at: endOf(from), why: 'the same run'});

// The latest first, since that is the one that it had to wait for.
function causesOf(span) {
  const links = [...followEdges(span, 'to', 'from'), ...(indexed().previous.get(span.index) ?? []).map(resumption)];
  return links.sort((a, b) => b.at - a.at);
}

function followersOf(span) {
  const links = [...followEdges(span, 'from', 'to'), ...span.next >= 0 ? [resumption(span)] : []];
  return links.sort((a, b) => a.to.begin - b.to.begin);
}
