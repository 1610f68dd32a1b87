//! Checks that no frame brings a client an actor that the rules hide from its player. It asks the rules about every
//! pair itself, and owes nothing to the server's own choice of whom to ask about.

use std::collections::BTreeMap;

use crate::{
    client::notes::FrameNote,
    ids::{NetId, PlayerId},
    input::Input,
    server::Server,
};

/// What was hidden from each player as each frame ended. The lists are sorted.
#[derive(Default)]
pub(super) struct Hidden(BTreeMap<(u64, PlayerId), Vec<NetId>>);

impl Hidden {
    pub(super) fn end_tick<I: Input>(&mut self, server: &Server<I>) {
        let (world, rules) = (server.world(), server.rules());
        let ends_frame = world.tick().is_multiple_of(rules.timing.ticks_per_frame() as u64);
        for player in world.players().filter(|_| ends_frame && rules.locator.has_hiding()) {
            let hidden = world.actors().filter(|&actor| !world.may_see(player, actor));
            let mut ids: Vec<_> = hidden.filter_map(|actor| world.net_id(actor)).collect();
            ids.sort_unstable();
            self.0.insert((world.tick(), player), ids);
        }
    }

    /// Gives how many actors the frame had to be without, or one that it has. An actor that the client keeps across
    /// a restart is no leak, because it stands as it was last seen.
    pub(super) fn check(
        &self,
        before: Option<&FrameNote>,
        frame: &FrameNote,
    ) -> Result<u64, NetId> {
        let Some(hidden) = frame.player.and_then(|player| self.0.get(&(frame.tick, player))) else {
            return Ok(0);
        };
        let is_kept = |id: NetId| {
            frame.stale.contains(&id)
                && before.is_some_and(|it| it.actors.binary_search_by_key(&id, |it| it.0).is_ok())
        };
        let mut ids = frame.actors.iter().map(|&(id, ..)| id);
        let leaked = ids.find(|&id| hidden.binary_search(&id).is_ok() && !is_kept(id));
        leaked.map_or(Ok(hidden.len() as u64), Err)
    }
}
