//! What the auditor may see of a client, beyond what a game can.

use super::{Client, notes::ClientNote};
use crate::{
    input::Input,
    replication::moment::Moment,
    world::{ActorId, World},
};

impl<I: Input> Client<I> {
    pub(crate) fn take_notes(&mut self) -> Vec<ClientNote> {
        self.inbox.probe.take()
    }

    /// The last view's world, and the prediction that it was drawn from.
    pub(crate) fn drawn_and_predicted(&self) -> Option<[&World; 2]> {
        self.presentation.worlds()
    }

    /// Whether the next update takes a press of a further local seat.
    pub(crate) fn has_seat_press(&self) -> bool {
        self.inputs.has_press()
    }

    pub(crate) fn is_gliding(&self, actor: ActorId) -> bool {
        self.presentation.is_gliding(actor)
    }

    /// Whether a view has been drawn since the last update.
    pub(crate) fn is_view_current(&self) -> bool {
        self.presentation.last_drawn() == Some(self.connection.now())
    }

    pub(crate) fn late_moment(&self) -> Option<Moment> {
        self.presentation.moment()
    }

    /// Whether the last view had an actor just as the history has it at the late moment.
    pub(crate) fn is_drawn_late(&self, actor: ActorId) -> bool {
        let is_recorded = |moment: Moment| self.replica.history().covers(actor, moment);
        self.presentation.is_purely_late(actor) && self.late_moment().is_some_and(is_recorded)
    }

    pub(crate) fn whole_checksums(&self) -> u64 {
        self.replica.whole_checksums()
    }
}
