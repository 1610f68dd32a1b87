//! Who may know an element.

use std::any::{TypeId, type_name};

use super::Rules;
use crate::{Element, Input, PlayerId, Wire};

/// A team, or any other set of players and actors that share secrets. The game chooses the numbers.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(pub u32);

/// Which of those who see an actor get one of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    Group,
    Owner,
    All,
}

impl Audience {
    pub(crate) const NARROW: [Self; 2] = [Self::Group, Self::Owner];
}

/// Those who are let in on a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Circle {
    Group(Group),
    Player(PlayerId),
}

/// An actor's or a player's circle for each narrow audience.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Circles {
    pub(crate) group: Option<Group>,
    pub(crate) player: Option<PlayerId>,
}

impl Circles {
    pub(crate) fn of(self, audience: Audience) -> Option<Circle> {
        match audience {
            Audience::Group => self.group.map(Circle::Group),
            Audience::Owner => self.player.map(Circle::Player),
            Audience::All => None,
        }
    }

    pub(crate) fn each(self) -> impl Iterator<Item = Circle> {
        Audience::NARROW.into_iter().filter_map(move |audience| self.of(audience))
    }

    pub(crate) fn shared_with(self, other: Self) -> Self {
        Self {
            group: self.group.filter(|_| self.group == other.group),
            player: self.player.filter(|_| self.player == other.player),
        }
    }
}

impl<I: Input> Rules<I> {
    /// Keeps a registered component or container from all clients but the one that controls its actor.
    /// Only other owner-only components can read it in Step.
    pub fn owner_only<T: Element + Wire>(self) -> Self {
        self.narrow::<T>(Audience::Owner)
    }

    /// Keeps a registered container from all clients but those in its actor's [group](crate::Referee::set_group).
    /// No step can read it.
    pub fn group_only<T: Element + Wire>(self) -> Self {
        self.narrow::<T>(Audience::Group)
    }

    fn narrow<T: Element>(mut self, audience: Audience) -> Self {
        self.narrowed.push((TypeId::of::<T>(), type_name::<T>(), audience));
        self
    }
}

impl<I> Rules<I> {
    #[inline]
    pub(crate) fn audience_of(&self, element: TypeId) -> Audience {
        self.narrowed
            .iter()
            .find(|(narrow, ..)| *narrow == element)
            .map_or(Audience::All, |found| found.2)
    }
}
