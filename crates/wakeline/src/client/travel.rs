//! Takes a client from one server to the next, when the first has sent its player on.

use std::mem;

use super::Client;
use crate::{
    input::Input,
    protocol::{disconnect::Disconnect, packet::handshake::Hello},
    replication::message::Redirect,
};

impl<I: Input> Client<I> {
    /// The address that the server has [sent the player on](crate::Referee::redirect) to, if it has. The connection then
    /// [ends](Self::ended), once that server says so or has been silent for 2 seconds.
    pub fn redirect(&self) -> Option<&str> {
        self.redirect.as_ref().map(|redirect| redirect.address.as_str())
    }

    /// The farewell can be lost, and there is nothing to go back for.
    pub(super) fn end_if_sent_on(&mut self) {
        if self.redirect.is_some() && self.connection.is_silent() {
            self.connection.end(Disconnect::Kicked(Redirect::REASON.into()));
        }
    }

    /// Starts over as a client that has yet to join, with the [redirect](Self::redirect)'s ticket as its greeting. Its carrier
    /// then connects it to the new address. `wakeline-net` does all that by itself. With no redirect it does nothing.
    /// It forgets its [key](Self::set_key), with which the next server could pose as the player at the last.
    ///
    /// Every actor leaves the view, a recording ends, and the [counts](Self::stats) start again. The messages that have yet to be taken stay.
    pub fn follow_redirect(&mut self) {
        let Some(redirect) = self.redirect.take() else { return };
        let hello = Hello { greeting: redirect.ticket, key: None, ..self.connection.hello.clone() };
        let before = mem::replace(self, Self::greeting_with(self.rules.clone(), hello));
        let Self { presentation, mut inbox, is_light, warnings, .. } = before;
        inbox.reach(u64::MAX, |_| None);
        self.presentation.take_over_from(presentation);
        (self.inbox, self.is_light, self.warnings) = (inbox, is_light, warnings);
    }
}
