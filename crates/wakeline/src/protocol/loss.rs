//! Sorts a link by how much it loses, so that each end repeats only as much as it needs to.

use std::time::Duration;

use crate::wire::Wire;

/// A link counts as lossy for this long after a datagram goes missing.
const MEMORY: Duration = Duration::from_secs(10);
/// Past this share, one repeat would leave about one frame in a hundred late.
const HEAVY_SHARE: f32 = 0.035;
/// A first loss is taken to be one among so many datagrams, and the share is over about the last so many.
const FIRST_DATAGRAMS: f32 = 50.0;
const WINDOW_DATAGRAMS: f32 = 400.0;
/// A longer run of losses is an outage, which no repeat would have got through.
const LONGEST_RUN: u64 = 2;

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    #[default]
    None,
    Light,
    Heavy,
}

impl Loss {
    #[inline]
    pub(crate) fn is_any(self) -> bool {
        self != Self::None
    }

    /// How many more times something must be sent for it to arrive in time, nearly always.
    pub(crate) fn repeats(self) -> usize {
        self as usize
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LossMeter {
    lost: f32,
    sent: f32,
    lossy_until: Duration,
}

impl LossMeter {
    pub(crate) fn count(&mut self, now: Duration, arrived: u64, lost: u64) {
        if now >= self.lossy_until {
            if lost > 0 {
                *self = Self { lost: 1.0, sent: FIRST_DATAGRAMS, lossy_until: now + MEMORY };
            }
            return;
        }
        let lost = lost.min(LONGEST_RUN);
        if lost > 0 {
            self.lossy_until = now + MEMORY;
        }
        self.lost += lost as f32;
        self.sent += (arrived + lost) as f32;
        if self.sent > WINDOW_DATAGRAMS {
            self.lost *= WINDOW_DATAGRAMS / self.sent;
            self.sent = WINDOW_DATAGRAMS;
        }
    }

    pub(crate) fn loss(&self, now: Duration) -> Loss {
        if now >= self.lossy_until {
            Loss::None
        } else if self.lost < HEAVY_SHARE * self.sent {
            Loss::Light
        } else {
            Loss::Heavy
        }
    }
}

#[test]
fn the_meter_follows_a_link_up_and_down() {
    let (mut meter, mut now) = (LossMeter::default(), Duration::ZERO);
    let mut after_a_minute = |one_lost_in: u32| {
        for datagram in 1..=1200 {
            now += Duration::from_millis(50);
            meter.count(now, 1, (datagram % one_lost_in == 0).into());
        }
        meter.loss(now)
    };
    let found = [u32::MAX, 50, 20, 50, u32::MAX].map(&mut after_a_minute);
    assert_eq!(found, [Loss::None, Loss::Light, Loss::Heavy, Loss::Light, Loss::None]);
}
