//! The terms in which an actor's whereabouts are given: to a game as a [`Location`], and to the server as the address
//! of a scope.

use crate::{
    grid::Cell,
    ids::{Instance, NetId},
    math::{Point, Point3, Rotation},
    wire::Wire,
};

/// A place in the world itself, and not in a parent's frame. [`World::locate`](super::World::locate) gives an actor's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Location {
    /// Where it is. A [`Point`] has a height of zero.
    pub at: Point3,
    /// Which way it is turned, by its own [rotation](crate::Rules::rotation) and those of its parents.
    pub rotation: Rotation,
    /// The instance that it is in. With none it is in the open world.
    pub instance: Option<Instance>,
}

impl Location {
    /// A point in an instance, or with none in the open world.
    pub fn new(at: impl Into<Point3>, instance: Option<Instance>) -> Self {
        Self { at: at.into(), rotation: Rotation::IDENTITY, instance }
    }
}

/// What one actor's own elements say of where it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub(crate) parent: Option<NetId>,
    /// In the parent's frame, if there is one.
    pub(crate) at: Option<Point3>,
    pub(crate) rotation: Option<Rotation>,
    pub(crate) instance: Option<Instance>,
}

/// One viewpoint of a player, as it is now. With no position it sees only the actors that have none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Eye {
    pub(crate) at: Option<Point3>,
    pub(crate) instance: Option<Instance>,
}

impl Eye {
    #[inline]
    pub(crate) fn flat(self) -> Option<Point> {
        self.at.map(Point3::flat)
    }
}

/// Which players a scope can be for.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Realm {
    /// Any of them. A game with no instances and no hiding has no other realm.
    #[default]
    All,
    /// Those who look at the open world.
    Open,
    Instance(Instance),
    /// Those who may see one hidden actor. Its scope has that actor, and what rides on it.
    Hidden(NetId),
}

/// Names a scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    /// With no cell the scope has the realm's actors that are not on a grid.
    pub(crate) cell: Option<Cell>,
    pub(crate) layer: i32,
    pub(crate) realm: Realm,
}

impl Address {
    /// The scope that every client watches.
    pub(crate) const EVERYONE: Self = Self { cell: None, layer: 0, realm: Realm::All };

    /// The scope of the same realm that has no cell.
    pub(crate) fn off_grid(self) -> Self {
        Self { realm: self.realm, ..Self::EVERYONE }
    }
}
