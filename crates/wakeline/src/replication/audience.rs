//! Who may know an element. A **secret** is an element that only a group or an actor's owner gets, and a client must
//! never have its bytes otherwise.

use crate::ids::{Group, PlayerId};

/// Which of the clients that see an actor get one of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    Group,
    Owner,
    All,
}

impl Audience {
    /// The audiences of secrets, in their order on the wire.
    pub(crate) const SECRET: [Self; 2] = [Self::Group, Self::Owner];
}

/// What a player needs in order to get a secret: to be in one group, or to be one player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Clearance {
    Group(Group),
    Player(PlayerId),
}

/// The clearances that a player has, or that an actor's secrets need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clearances {
    pub(crate) group: Option<Group>,
    pub(crate) player: Option<PlayerId>,
}

impl Clearances {
    #[inline]
    pub(crate) fn of(self, audience: Audience) -> Option<Clearance> {
        match audience {
            Audience::Group => self.group.map(Clearance::Group),
            Audience::Owner => self.player.map(Clearance::Player),
            Audience::All => None,
        }
    }

    #[inline]
    pub(crate) fn each(self) -> impl Iterator<Item = Clearance> {
        Audience::SECRET.into_iter().filter_map(move |audience| self.of(audience))
    }

    pub(crate) fn shared_with(self, other: Self) -> Self {
        Self {
            group: self.group.filter(|_| self.group == other.group),
            player: self.player.filter(|_| self.player == other.player),
        }
    }
}
