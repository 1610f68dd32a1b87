//! Names what made an effect or an actor, so that a client knows which of its guesses the server has borne out. The
//! tick alone would not do, because a press or a command that comes late takes all that it causes along with it.

use crate::{ids::PlayerId, wire::Wire};

/// The part of a tick in which something was made.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Step,
    /// A player's commands are numbered from zero.
    Command {
        number: u64,
    },
    Interact,
    /// A client also takes the commands of other players for this, because it predicts neither.
    Referee,
}

/// What is making an effect or an actor, as the simulation knows it.
#[derive(Clone, Copy)]
pub(crate) struct Maker {
    pub(crate) origin: Origin,
    /// Whose command it is. No other client may learn that.
    pub(crate) giver: Option<PlayerId>,
    /// Whether it is an owner-only component.
    pub(crate) is_secret: bool,
}

impl From<Origin> for Maker {
    fn from(origin: Origin) -> Self {
        Self { origin, giver: None, is_secret: false }
    }
}

/// A press of the client's own player, and the tick in which it takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Press {
    /// The number of the change of input that has it.
    pub(crate) number: u64,
    pub(crate) tick: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub(crate) origin: Origin,
    pub(crate) tick: u64,
    /// The player's last press by then, if that can have had a part in it.
    pub(crate) press: Option<Press>,
}

/// How sure it is that two things are one. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// One command or press made both.
    SameAct,
    SameTick,
    /// Both came equally long after one press.
    SameDelay,
    /// No act tells them apart, and a correction can have moved the one to the other.
    Shifted,
}

impl Likeness {
    pub(crate) const ALL: [Self; 4] =
        [Self::SameAct, Self::SameTick, Self::SameDelay, Self::Shifted];
}

impl Cause {
    /// What a command spawns owes nothing to a press.
    pub(crate) fn of_spawn(origin: Origin, tick: u64, press: Option<Press>) -> Self {
        Self { origin, tick, press: press.filter(|_| origin == Origin::Interact) }
    }

    /// Whether it came of a command, or in the very tick of a press.
    pub(crate) fn is_act(self) -> bool {
        matches!(self.origin, Origin::Command { .. }) || self.since_press() == Some(0)
    }

    pub(crate) fn since_press(self) -> Option<u64> {
        self.press.map(|press| self.tick.saturating_sub(press.tick))
    }

    /// Gives nothing if what this caused cannot be what was guessed.
    pub(crate) fn likeness(self, guess: Self, slack_ticks: u64) -> Option<Likeness> {
        let is_same_press = self.press.map(|it| it.number) == guess.press.map(|it| it.number);
        if self.origin != guess.origin {
            None
        } else if matches!(self.origin, Origin::Command { .. }) {
            Some(Likeness::SameAct)
        } else if self.is_act() && guess.is_act() {
            is_same_press.then_some(Likeness::SameAct)
        } else if self.tick == guess.tick {
            Some(Likeness::SameTick)
        } else if is_same_press && self.press.is_some() && self.since_press() == guess.since_press()
        {
            Some(Likeness::SameDelay)
        } else {
            let is_near = self.tick.abs_diff(guess.tick) <= slack_ticks;
            (is_near && (is_same_press || !guess.is_act())).then_some(Likeness::Shifted)
        }
    }
}
