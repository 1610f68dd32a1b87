//! Who may know an element. A **secret** is an element that only a group or an actor's owner gets, and a client must
//! never have its bytes otherwise.

use crate::{
    ids::{Group, PlayerId},
    limits::MAX_GROUPS,
};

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

/// The clearances that an actor's secrets need.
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

    pub(crate) fn shared_with(self, other: Self) -> Self {
        Self {
            group: self.group.filter(|_| self.group == other.group),
            player: self.player.filter(|_| self.player == other.player),
        }
    }
}

/// The clearances that a player has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Credentials {
    pub(crate) player: PlayerId,
    groups: [Group; MAX_GROUPS],
    group_count: u8,
}

impl Credentials {
    /// No group may come twice.
    pub(crate) fn new(player: PlayerId, groups: &[Group]) -> Self {
        let mut all = [Group(0); MAX_GROUPS];
        all[..groups.len()].copy_from_slice(groups);
        Self { player, groups: all, group_count: groups.len() as u8 }
    }

    #[inline]
    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups[..self.group_count.into()]
    }

    #[inline]
    pub(crate) fn each(&self) -> impl Iterator<Item = Clearance> {
        self.groups().iter().copied().map(Clearance::Group).chain([Clearance::Player(self.player)])
    }

    /// Whether they give what needs this clearance, or needs none.
    #[inline]
    pub(crate) fn admit(&self, needs: Option<Clearance>) -> bool {
        needs.is_none_or(|needed| self.each().any(|it| it == needed))
    }

    /// Whether they give an actor's secrets of one audience.
    #[inline]
    pub(crate) fn open(&self, secrets: Clearances, audience: Audience) -> bool {
        secrets.of(audience).is_some_and(|needed| self.admit(Some(needed)))
    }
}
