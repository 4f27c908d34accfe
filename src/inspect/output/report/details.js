// What the page says about one span, in the tooltip and under the timeline.

const mostLinks = 200;

function factsOf(span) {
  const frame = frameAt(span.begin);
  const next = profile.spans[span.next];
  const job = jobOf(span);
  const median = job.count > 1 ? `; the median is ${timeText(job.median)}` : '';
  return [
    [isOwnCode(span) ? 'time' : kindText(span), timeText(span.length)],
    ['own time of run', !isOwnCode(span) && timeText(span.own) + median],
    ['items', span.items > 0 && numberText(span.items)],
    ['thread', nameOf(profile.threads[span.thread])],
    ['starts at', timeText(span.begin - frame.begin) + (hasFrames ? ` in frame ${frameNumber(frame)}` : '')],
    ['queued for', span.queued > 0 && timeText(span.queued)],
    [waits(span) ? 'waits for' : 'ending', waitText(span.ending, span.object)],
    ['resumes', next && `${timeText(next.begin - endOf(span))} later, on ${nameOf(profile.threads[next.thread])}`],
    ['critical path', span.critical && 'yes'],
  ];
}

function causesText(span) {
  const causes = groupBy(causesOf(span).map(({from, why}) => ({text: labelOf(from) + (why && ` (${why})`)})), 'text');
  const texts = [...causes].slice(0, 4).map(([text, {length}]) => length > 1 ? `${text} ×${length}` : text);
  return texts.join(', ') + (causes.size > 4 ? `, and ${numberText(causes.size - 4)} more` : '');
}

function showLinks(list, links, end, onSpan) {
  const lines = links.slice(0, mostLinks).map(({[end]: span, why}) => item(
      {onclick: () => onSpan(span)}, swatchedName(span),
      note(why || (isOwnCode(span) ? '' : `${kindText(span)} on ${nameOf(profile.threads[span.thread])}`)),
      note(timeText(span.length))));
  const hidden = links.length - mostLinks;
  if (hidden > 0 || links.length === 0) lines.push(note(hidden > 0 ? `and ${numberText(hidden)} more` : 'nothing'));
  fillList(list, ...lines);
  list.scrollTop = 0;
}

function showDetails(span, onSpan) {
  byId('details').hidden = !span;
  if (!span) return;
  byId('span-name').replaceChildren(swatchedName(span));
  byId('span-facts').replaceChildren(...factElements(factsOf(span)));
  showLinks(byId('causes'), causesOf(span), 'from', onSpan);
  showLinks(byId('followers'), followersOf(span), 'to', onSpan);
}
