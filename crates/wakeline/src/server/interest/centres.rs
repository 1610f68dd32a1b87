//! Keeps the middle of each part of one client's view, and lists the scopes around them. A middle lags a little behind
//! its viewpoint, so that an actor on a border costs nothing.

use std::iter;

use smallvec::SmallVec;

use crate::{
    grid::Cell,
    limits::MAX_WATCHES,
    rules::{VIEW_HYSTERESIS, rulebook::Rulebook},
    simulation::perspective::Outlook,
    world::{
        location::{Address, Eye},
        locator::Locator,
    },
};

/// A scope, after what says how near it is: whether it is no middle, and the square of its distance.
type Ranked<T> = ((bool, u32), T);

/// One for each of the player's viewpoints.
#[derive(Default)]
pub(super) struct Centres {
    first: Option<Address>,
    others: Box<[Address]>,
}

impl Centres {
    /// Whether some viewpoint is so far from its middle that the view should follow. A view that `is_narrowed` may
    /// lack the next cell, so it cannot lag behind.
    #[inline]
    pub(super) fn are_left<I>(
        &self,
        rules: &Rulebook<I>,
        outlook: &Outlook,
        is_narrowed: bool,
    ) -> bool {
        let (first, others) = outlook.split_eyes();
        let has_left = |centre, eye| has_left(rules, centre, eye, is_narrowed);
        self.first.is_none_or(|centre| has_left(centre, first))
            || others.len() != self.others.len()
            || iter::zip(&self.others, others).any(|(&centre, &eye)| has_left(centre, eye))
    }

    /// Moves each middle to its viewpoint. If they `may_lag`, it moves only those that have been left.
    pub(super) fn follow<I>(
        &mut self,
        rules: &Rulebook<I>,
        outlook: &Outlook,
        may_lag: bool,
        is_narrowed: bool,
    ) {
        let centre = |before: Option<Address>, eye| {
            let kept = before.filter(|&it| may_lag && !has_left(rules, it, eye, is_narrowed));
            kept.unwrap_or_else(|| rules.locator.address_of(eye))
        };
        let (first, others) = outlook.split_eyes();
        self.first = Some(centre(self.first, first));
        self.others = others
            .iter()
            .enumerate()
            .map(|(index, &eye)| centre(self.others.get(index).copied(), eye))
            .collect();
    }

    /// The scopes in view, nearest first, and how many of them no view can do without.
    pub(super) fn scopes<I>(
        &self,
        rules: &Rulebook<I>,
        outlook: &Outlook,
    ) -> (SmallVec<[Address; 25]>, usize) {
        let (locator, layers) = (&rules.locator, rules.layer_radius as i32);
        let mut ranked = SmallVec::<[Ranked<Address>; 25]>::new();
        for (centre, eye) in self.all().zip(outlook.eyes()) {
            // With a grid, all of the open world that is not on it is seen by everyone.
            if locator.has_instances() && (eye.instance.is_some() || locator.space().is_none()) {
                ranked.push(((false, 0), centre.off_grid()));
            }
            for cell in cells_around(locator, centre, rules.view_radius) {
                for layer in (-layers..=layers).filter_map(|rise| centre.layer.checked_add(rise)) {
                    let scope = Address { cell: Some(cell), layer, ..centre };
                    ranked.push((
                        (scope != centre, locator.squared_distance(eye, scope).to_bits()),
                        scope,
                    ));
                }
            }
        }
        sort(&mut ranked);
        ranked.truncate(MAX_WATCHES);
        let needed = ranked.partition_point(|&((is_outer, _), _)| !is_outer);
        (ranked.into_iter().map(|(_, scope)| scope).collect(), needed)
    }

    /// The regions of the ground that the actors in view can read, nearest first.
    pub(super) fn regions<I>(&self, rules: &Rulebook<I>, outlook: &Outlook) -> Vec<Option<Cell>> {
        let mut ranked = SmallVec::<[Ranked<Cell>; 25]>::new();
        for (centre, eye) in self.all().zip(outlook.eyes()) {
            for cell in cells_around(&rules.locator, centre, rules.view_radius + 1) {
                let distance =
                    rules.locator.squared_distance(eye, Address { cell: Some(cell), ..centre });
                ranked.push(((Some(cell) != centre.cell, distance.to_bits()), cell));
            }
        }
        sort(&mut ranked);
        ranked.into_iter().map(|(_, cell)| Some(cell)).collect()
    }

    fn all(&self) -> impl Iterator<Item = Address> {
        self.first.into_iter().chain(self.others.iter().copied())
    }
}

/// What several viewpoints see stays once, at its nearest.
fn sort<T: Copy + Ord>(ranked: &mut SmallVec<[Ranked<T>; 25]>) {
    ranked.sort_unstable_by_key(|&(rank, item)| (item, rank));
    ranked.dedup_by_key(|&mut (_, item)| item);
    ranked.sort_unstable();
}

fn cells_around(locator: &Locator, centre: Address, radius: u32) -> impl Iterator<Item = Cell> {
    locator
        .space()
        .zip(centre.cell)
        .into_iter()
        .flat_map(move |(space, cell)| space.neighbourhood(cell, radius))
}

#[inline]
fn has_left<I>(rules: &Rulebook<I>, centre: Address, eye: Eye, is_narrowed: bool) -> bool {
    let locator = &rules.locator;
    let (Some(space), Some(cell), Some(at)) = (locator.space(), centre.cell, eye.at) else {
        return centre != locator.address_of(eye);
    };
    if locator.has_planes() {
        let here = locator.address_of(eye);
        let reach = locator.layer_height().unwrap_or(0.0) * (0.5 + VIEW_HYSTERESIS);
        let is_beside = !is_narrowed
            && rules.layer_radius > 0
            && locator.height_above(at, centre.layer).is_some_and(|it| it.abs() <= reach);
        if here.realm != centre.realm || here.layer != centre.layer && !is_beside {
            return true;
        }
    }
    if space.holds(cell, at.flat()) {
        return false;
    }
    if is_narrowed {
        return !space.holds(cell, space.wrap(at.flat()));
    }
    let reach = space.cell_size() * (0.5 + VIEW_HYSTERESIS);
    space.offset(space.centre(cell), at.flat()).iter().any(|axis| axis.abs() > reach)
}
