// One frame's figures, and how they compare. Every excess is over a median: of a frame's time, or a job's in a frame.

const busyTime = (frame, thread) => profile.busy[frame.index * profile.threads.length + thread.index].time;
const simulatedTime = (frame, machine) => profile.simulated[frame.index * profile.machines.length + machine.index].time;

// A job's `time` and `critical` time in the frame.
function shareOf(frame, job) {
  frame.sharesByJob ??= new Map(frame.shares.map((share) => [share.job, share]));
  return frame.sharesByJob.get(job.index) ?? {time: 0, critical: 0};
}

const sharesByJob = groupBy(profile.shares, 'job');

// A job's time in a frame at the median, by nearest rank. Frames in which it did not run count too.
function usualTime(job) {
  const shares = sharesByJob.get(job.index) ?? [];
  const rank = Math.ceil(profile.frames.length / 2) - 1 - (profile.frames.length - shares.length);
  return job.usual ??= Float64Array.from(shares, ({time}) => time).sort()[rank] ?? 0;
}

// How much more than usual, as text; nothing unless it is at least 5% of the usual frame and 25% of itself.
function excessText(time, usual) {
  const excess = time - usual;
  return excess > profile.p50 / 20 && excess > usual / 4 ? `+${timeText(excess)}` : '';
}

const slowestFirst = [...profile.frames].sort((a, b) => b.length - a.length);
slowestFirst.forEach((frame, rank) => frame.rank = rank);
