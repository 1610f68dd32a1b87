//! Works out how fast one direction of a link may be sent on, from what it delivers and how long its queue is.
//!
//! Loss alone says nothing, because radio links lose datagrams that they have room for. A link is **slow** once its
//! queue has stood for a while. It was busy all that time, so what it delivered then is what it carries. The rate is
//! cut below that until the queue has drained, and then creeps up until the queue is back. So it follows the link both
//! ways, and the queue stays short.

use std::collections::VecDeque;

use crate::protocol::pacer::{FIRST_RATE, LEAST_RATE, Pace, TOP_RATE};

/// Times are in seconds. Deliveries are measured over the first, and the queue is the shortest of the second.
const DELIVERY_WINDOW: f64 = 0.4;
const QUEUE_WINDOW: f64 = 0.2;
/// More samples than those windows hold at the highest rate of packets.
const MAX_SAMPLES: usize = 256;
/// A link is slow once this queue has stood for this long.
const SLOW_QUEUE: f64 = 0.08;
const SLOW_AFTER: f64 = 0.3;
/// A queue that grows by this much needs only two samples, which may be far apart on a link that has collapsed.
const SURE_GROWTH: f64 = 0.2;
/// On a slow link the rate is cut once the queue is this long.
const HIGH_QUEUE: f64 = 0.025;
/// With this queue a link has surely been busy for all the time over which its deliveries are measured.
const BUSY_QUEUE: f64 = 0.06;
/// The most and the least of what the link carries that a cut leaves.
const CUT_SHARES: (f64, f64) = (0.9, 0.4);
/// A delay that stays within this band, for this long and two round trips after a cut, is the route's and no queue.
const FLAT_BAND: f64 = 0.025;
const FLAT_AFTER: f64 = 1.0;
/// A queue that overflows is flat too, until the rate has been cut far enough.
const LOSSY_FLAT_AFTER: f64 = 3.0;
/// On a link that is not slow, any delay of over so much is the route's once it has stayed within that band for so long.
const PLATEAU: (f64, f64) = (0.02, 3.0);
/// What a link usually delivers is averaged over this long. A new route raises that by less than this share and so many
/// bytes a second.
const USUAL_WINDOW: f64 = 1.0;
const USUAL_BAND: (f64, f64) = (0.3, 2000.0);
/// By what factor the rate grows in a second: while much of it goes unused, near what the link carried, and once the
/// link has carried clearly more.
const DRIFT: f64 = 1.07;
const CREEP: f64 = 1.14;
const CLIMB: f64 = 9.0;
/// Up to so many times what it carried, the rate climbs by less, because a mistake there would fill the queue.
const FIRST_CLIMB: (f64, f64) = (1.3, 1.8);
/// Below this rate a datagram's own time on the link leaves little room for a queue, so the rate creeps by less.
const GENTLE_CREEP: (f64, f64) = (4500.0, 1.11);
/// A lull in the game is no sign that the link has recovered. What it carried is remembered for as long as it had been
/// slow, up to this.
const LONGEST_MEMORY: f64 = 30.0;
const USED_SHARE: f64 = 0.7;
const CLEARLY_MORE: f64 = 1.15;
/// The rate is of no hindrance when it is so many times what is delivered. A link that is not slow is kept there,
/// and a slow one that stays there for a while is no longer slow.
const HEADROOM: f64 = 2.5;
const CALM_AFTER: f64 = 3.0;
/// A link that is not slow gets a new rate only when that is higher by this factor.
const NOTABLE_GROWTH: f64 = 1.25;

/// What one answer from the server tells of one direction.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// When a datagram came out of the link.
    pub(super) at: f64,
    /// How many bytes had by then, with its own, which are the second.
    pub(super) bytes: (u64, usize),
    /// How much longer it took than the fastest.
    pub(super) delay: f64,
}

/// What both directions share.
#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub(super) round_trip: f64,
    /// By how much the round trip varies without any queue.
    pub(super) jitter: f64,
    pub(super) is_lossy: bool,
}

impl Conditions {
    fn flat_band(self) -> f64 {
        FLAT_BAND + 4.0 * self.jitter
    }
}

/// The samples since a queue appeared on a link that is not slow.
struct Suspicion {
    first: Sample,
    count: u32,
    is_flat: bool,
}

/// The time since the rate was cut, with what to go back to if the delay turns out to be no queue.
struct Cut {
    flat_since: f64,
    queue: f64,
    before: (f64, Option<f64>),
}

/// The time for which the least recent delay has stayed about as it was.
#[derive(Default)]
struct Plateau {
    since: f64,
    first: f64,
    least: f64,
}

pub(super) struct Estimator {
    rate: f64,
    /// What a slow link was last seen to carry.
    capacity: Option<f64>,
    samples: VecDeque<Sample>,
    /// What it has delivered lately, while it had no queue.
    usual: f64,
    queue: f64,
    is_hindering: bool,
    suspicion: Option<Suspicion>,
    cut: Option<Cut>,
    plateau: Plateau,
    calm_since: Option<f64>,
    /// When the rate was first and last cut, since the link became slow.
    cuts: (f64, f64),
}

impl Estimator {
    pub(super) fn new() -> Self {
        Self {
            rate: FIRST_RATE.into(),
            capacity: None,
            samples: VecDeque::new(),
            usual: 0.0,
            queue: 0.0,
            is_hindering: false,
            suspicion: None,
            cut: None,
            plateau: Plateau::default(),
            calm_since: None,
            cuts: (0.0, 0.0),
        }
    }

    pub(super) fn pace(&self) -> Pace {
        Pace { rate: self.rate as u32, is_slow: self.capacity.is_some() }
    }

    /// What a slow link carries, as far as is known.
    pub(super) fn limit(&self) -> Option<u32> {
        self.capacity.map(|capacity| capacity.max(self.delivered()) as u32)
    }

    pub(super) fn queue(&self) -> f64 {
        self.queue
    }

    pub(super) fn is_cutting(&self) -> bool {
        self.cut.is_some()
    }

    /// Whether it is not slow, and shows no sign of a queue.
    pub(super) fn is_clear(&self) -> bool {
        self.capacity.is_none() && self.suspicion.is_none()
    }

    /// Whether it needs samples more often than an idle game brings them.
    pub(super) fn is_measuring(&self) -> bool {
        !self.is_clear() || self.is_hindering
    }

    /// Gives how much of the delay has turned out to be the route's.
    pub(super) fn take(&mut self, sample: Sample, conditions: Conditions) -> f64 {
        let previous = self.samples.back().copied().unwrap_or(sample);
        self.samples.push_back(sample);
        while self.samples.len() > MAX_SAMPLES
            || self.samples.len() > 2 && self.samples[1].at <= sample.at - DELIVERY_WINDOW
        {
            self.samples.pop_front();
        }
        // The time that a datagram takes to cross a slow link is no queue.
        let wait = |it: &Sample| {
            (it.delay - self.capacity.map_or(0.0, |capacity| it.bytes.1 as f64 / capacity)).max(0.0)
        };
        let recent = self
            .samples
            .iter()
            .rev()
            .enumerate()
            .take_while(|(age, it)| *age < 2 || it.at > sample.at - QUEUE_WINDOW);
        self.queue = recent.clone().map(|(_, it)| wait(it)).fold(f64::INFINITY, f64::min);
        let delay = recent.map(|(_, it)| it.delay).fold(f64::INFINITY, f64::min);
        if (delay - self.plateau.first).abs() > conditions.flat_band() {
            self.plateau = Plateau { since: sample.at, first: delay, least: delay };
        }
        self.plateau.least = self.plateau.least.min(delay);
        let route = match self.capacity {
            None if self.plateau.least > PLATEAU.0
                && sample.at > self.plateau.since + PLATEAU.1 =>
            {
                self.suspicion = None;
                self.plateau.least
            }
            None => self.watch(previous, sample, conditions),
            Some(_) if self.queue > HIGH_QUEUE + 3.0 * conditions.jitter => {
                self.cut(sample.at, self.delivered(), conditions)
            }
            Some(capacity) => {
                self.grow(
                    capacity,
                    sample.at,
                    (sample.at - previous.at).clamp(0.0, DELIVERY_WINDOW),
                    conditions,
                );
                0.0
            }
        };
        self.rate = self.rate.clamp(LEAST_RATE.into(), TOP_RATE.into());
        if route > 0.0 {
            self.samples.clear();
            self.plateau = Plateau::default();
            self.queue = 0.0;
        }
        route
    }

    fn delivered(&self) -> f64 {
        self.samples
            .front()
            .zip(self.samples.back())
            .map_or(0.0, |(&first, &last)| delivered_between(first, last))
    }

    /// For a link that is not slow.
    fn watch(&mut self, previous: Sample, sample: Sample, conditions: Conditions) -> f64 {
        let threshold = SLOW_QUEUE + 6.0 * conditions.jitter;
        if sample.delay <= threshold {
            self.suspicion = None;
            self.usual += (self.delivered() - self.usual)
                * ((sample.at - previous.at) / USUAL_WINDOW).clamp(0.0, 1.0);
            let wanted = HEADROOM * self.delivered();
            self.is_hindering = wanted > NOTABLE_GROWTH * self.rate;
            if self.is_hindering && self.queue < threshold / 2.0 {
                self.rate = wanted;
            } else if self.is_hindering {
                // A queue may be forming, but frames alone must never take the whole rate.
                self.rate = self.rate.max(NOTABLE_GROWTH * self.delivered());
            }
            return 0.0;
        }
        let suspicion = self.suspicion.get_or_insert(Suspicion {
            first: sample,
            count: 0,
            is_flat: previous.delay < threshold / 2.0,
        });
        let (first, growth) = (suspicion.first, sample.delay - suspicion.first.delay);
        suspicion.count += 1;
        suspicion.is_flat &= growth.abs() < conditions.flat_band();
        if sample.at < first.at + SLOW_AFTER || suspicion.count < 3 && growth < SURE_GROWTH {
            return 0.0;
        }
        // A queue builds up. One that was full at once loses datagrams, or came with a rise in what is delivered. A
        // step with none of those is a new route.
        let delivered = delivered_between(first, sample);
        let is_as_usual = delivered < self.usual * (1.0 + USUAL_BAND.0) + USUAL_BAND.1;
        let is_route = suspicion.is_flat && !conditions.is_lossy && is_as_usual;
        self.suspicion = None;
        if is_route { self.queue } else { self.cut(sample.at, delivered, conditions) }
    }

    fn cut(&mut self, now: f64, delivered: f64, conditions: Conditions) -> f64 {
        let (queue, patience) =
            (self.queue, if conditions.is_lossy { LOSSY_FLAT_AFTER } else { FLAT_AFTER });
        let is_first = self.cut.is_none();
        let cut = self.cut.get_or_insert(Cut {
            flat_since: now,
            queue,
            before: (self.rate, self.capacity),
        });
        let is_draining = queue < cut.queue;
        if (queue - cut.queue).abs() > conditions.flat_band() {
            (cut.flat_since, cut.queue) = (now, queue);
        } else if now > cut.flat_since + patience + 2.0 * conditions.round_trip {
            (self.rate, self.capacity) = cut.before;
            self.cut = None;
            return queue;
        }
        let (most, least) = CUT_SHARES;
        self.cuts = (if self.capacity.is_some() { self.cuts.0 } else { now }, now);
        // A link with a short queue has been idle part of the time, and one whose long queue drains also carries its
        // transport's probes. If that were taken for all that it carries, the next creep would pass for a recovery.
        let floor = match self.capacity {
            Some(known) if is_draining => known,
            Some(known) if queue < BUSY_QUEUE => known * if is_first { most } else { 1.0 },
            _ => 0.0,
        };
        self.capacity = Some(delivered.max(floor).max(LEAST_RATE.into()));
        self.rate = delivered * (most - queue).max(least);
        self.calm_since = None;
        0.0
    }

    fn grow(&mut self, capacity: f64, now: f64, elapsed: f64, conditions: Conditions) {
        if self.cut.take().is_some() {
            self.rate = self.rate.max(CUT_SHARES.0 * capacity);
        }
        let delivered = self.delivered();
        let is_used = HEADROOM * delivered > self.rate;
        let factor = if is_used && delivered > CLEARLY_MORE * capacity {
            self.cuts.0 = self.cuts.1;
            if delivered > FIRST_CLIMB.0 * capacity { CLIMB } else { FIRST_CLIMB.1 }
        } else if delivered > USED_SHARE * self.rate {
            if self.rate < GENTLE_CREEP.0 { GENTLE_CREEP.1 } else { CREEP }
        } else if now < self.cuts.1 + (self.cuts.1 - self.cuts.0).min(LONGEST_MEMORY) {
            return;
        } else {
            DRIFT
        };
        let room = 1.0 - self.queue / (HIGH_QUEUE + 3.0 * conditions.jitter);
        self.rate *= 1.0 + libm::log(factor) * room * elapsed;
        if is_used {
            self.calm_since = None;
        } else if now > *self.calm_since.get_or_insert(now) + CALM_AFTER {
            self.capacity = None;
            self.calm_since = None;
        }
    }
}

fn delivered_between(first: Sample, last: Sample) -> f64 {
    (last.bytes.0 - first.bytes.0) as f64 / (last.at - first.at).max(DELIVERY_WINDOW / 3.0)
}
