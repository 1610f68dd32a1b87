//! Keeps a value for each player, side by side in memory. The server visits them all in every frame, nearly in the
//! order in which they lie, and a large server's time goes on cache misses.

use rustc_hash::FxHashMap;

use crate::ids::PlayerId;

pub(super) struct Roster<T> {
    entries: Vec<(PlayerId, T)>,
    places: FxHashMap<PlayerId, usize>,
    /// The place after the last that was [visited](Self::visit).
    next_visit: usize,
}

impl<T> Roster<T> {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), places: FxHashMap::default(), next_visit: 0 }
    }

    #[inline]
    pub(super) fn get(&self, player: PlayerId) -> Option<&T> {
        Some(&self.entries[*self.places.get(&player)?].1)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, player: PlayerId) -> Option<&mut T> {
        Some(&mut self.entries[*self.places.get(&player)?].1)
    }

    /// A player's place until the next removal. It is quickest for the player who lies after the last that was visited.
    #[inline]
    pub(super) fn visit(&mut self, player: PlayerId) -> Option<usize> {
        let is_next = self.entries.get(self.next_visit).is_some_and(|(next, _)| *next == player);
        let place = if is_next { self.next_visit } else { *self.places.get(&player)? };
        self.next_visit = place + 1;
        Some(place)
    }

    #[inline]
    pub(super) fn at(&self, place: usize) -> &T {
        &self.entries[place].1
    }

    #[inline]
    pub(super) fn at_mut(&mut self, place: usize) -> &mut T {
        &mut self.entries[place].1
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (PlayerId, &T)> {
        self.entries.iter().map(|(player, value)| (*player, value))
    }

    pub(super) fn insert(&mut self, player: PlayerId, value: T) {
        let before = self.places.insert(player, self.entries.len());
        assert!(before.is_none(), "a player joins once");
        self.entries.push((player, value));
    }

    pub(super) fn remove(&mut self, player: PlayerId) -> Option<T> {
        let place = self.places.remove(&player)?;
        let (_, value) = self.entries.swap_remove(place);
        if let Some(&(moved, _)) = self.entries.get(place) {
            self.places.insert(moved, place);
        }
        Some(value)
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn it_agrees_with_a_map(steps in proptest::collection::vec((0..8_usize, proptest::bool::ANY), 0..100)) {
        let players: Vec<_> = std::iter::successors(Some(PlayerId::FIRST), |id| Some(id.next())).take(8).collect();
        let (mut roster, mut map) = (Roster::new(), FxHashMap::default());
        for (value, (index, changes)) in steps.into_iter().enumerate() {
            let player = players[index];
            if changes && map.contains_key(&player) {
                assert_eq!(roster.remove(player), map.remove(&player));
            } else if changes {
                roster.insert(player, value);
                map.insert(player, value);
            }
            assert_eq!(roster.visit(player).map(|place| roster.at(place)), map.get(&player));
            assert!(players.iter().all(|&it| roster.get(it) == map.get(&it)));
        }
    }
}
