// The profile, as report_data.cpp wrote it, and its figures as text. Times are nanoseconds.

// A row holds only its index and reads its cells in place, which makes a large report open sooner.
function unpack({columns, cells}) {
  const keys = columns.split(' ');
  class Row {
    constructor(index) {
      this.index = index;
    }
  }
  keys.forEach((key, column) => Object.defineProperty(Row.prototype, key, {
    get() {
      return cells[this.index * keys.length + column];
    },
  }));
  const rows = new Array(cells.length / keys.length);
  for (let index = 0; index < rows.length; ++index) rows[index] = new Row(index);
  return rows;
}

function readProfile(json) {
  const {tables, ...profile} = JSON.parse(json);
  for (const table of tables) profile[table.name] = unpack(table);
  for (const frame of profile.frames) Object.assign(frame, {path: [], shares: []});
  for (const share of profile.shares) profile.frames[share.frame].shares.push(share);
  for (const step of profile.path) {
    profile.frames[step.frame].path.push(step);
    profile.spans[step.span].critical = true;
  }
  profile.begin = profile.frames[0].begin;
  profile.length = endOf(profile.frames.at(-1)) - profile.begin;
  return profile;
}

const endOf = (stretch) => stretch.begin + (stretch.length ?? 0);
const overlap = (a, b) => a.begin <= endOf(b) && b.begin <= endOf(a);
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) groups.get(row[key])?.push(row) ?? groups.set(row[key], [row]);
  return groups;
}

// Of stretches that are in order and do not overlap, the first that ends after `time`.
function firstEndingAfter(stretches, time, low = 0) {
  for (let high = stretches.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (endOf(stretches[middle]) > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

const profile = readProfile(document.getElementById('weft-data').textContent);

const nameOf = (row) => profile.names[row.name];
const kindOf = (row) => profile.kinds[row.kind];
const isOwnCode = (row) => kindOf(row) === 'thread';
const isZone = (row) => kindOf(row) === 'zone';
const isIdle = (span) => span.idle === 1;
const jobKey = (row) => row.name * profile.kinds.length + row.kind;
const jobsByKey = new Map(profile.jobs.map((job) => [jobKey(job), job]));
const jobOf = (span) => jobsByKey.get(jobKey(span));
const kindText = (span) => isIdle(span) ? 'idle zone' : kindOf(span);
const frameAt = (time) => profile.frames[firstEndingAfter(profile.frames, time)] ?? profile.frames.at(-1);
const hasFrames = profile.frames.length > 1;
const labelOf = (row) => isOwnCode(row) ? `${nameOf(row)}, outside jobs` : nameOf(row);
const waits = (span) => !['finished', 'cut off'].includes(profile.endings[span.ending]);
const waitsForLock = (span) => ['mutex', 'semaphore'].includes(profile.endings[span.ending]);
const frameNumber = (frame) => profile.droppedFrames + frame.index;
const perFrame = (total) => total / profile.frames.length;

// Spelled as in the summary and the advice.
// `resolution` asks for enough digits to tell apart times that differ by so much.
function timeText(time, resolution) {
  const size = Math.abs(time);
  const [scale, unit] =
      size >= 999.5e6 ? [1e9, 's'] : size >= 999.5e3 ? [1e6, 'ms'] : size >= 999.5 ? [1e3, 'us'] : [1, 'ns'];
  if (scale === 1) return time === 0 ? '0' : `${Math.round(time)} ns`;
  const decimals = size < 9.995 * scale ? 2 : size < 99.95 * scale ? 1 : 0;
  if (resolution === undefined) return `${(time / scale).toFixed(decimals)} ${unit}`;
  return `${(time / scale).toFixed(Math.max(0, Math.ceil(Math.log10(scale / resolution) - 1e-9)))} ${unit}`;
}

const numberText = (number) => number.toLocaleString('en-US');
const countText = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? '' : 's'}`;
const shareText = (part, whole) => `${whole > 0 ? Math.round(100 * part / whole) : 0}%`;
const waitText = (reason, object) => profile.endings[reason] + (object ? ` “${profile.names[object]}”` : '');
