//! Decides who comes in, at once or when the game has answered, and gives each login its player and its connection.

use std::{net::SocketAddr, time::Duration};

use super::{
    Server, carrier::PeerId, encode::frame::FrameEncoder, notes::ServerNote, report::ServerEvent,
};
use crate::{
    input::Input,
    limits::{MAX_NAME_BYTES, MAX_REASON_BYTES},
    protocol::{
        disconnect::Disconnect,
        packet::handshake::{Hello, Opening},
    },
    simulation::incoming::{Incoming, Login},
    text::plain_text,
    wire,
};

const TOO_MANY: &str = "too many players are logging in; try again in a moment";

impl<I: Input> Server<I> {
    /// Has a peer that has yet to join be an [admin](crate::Referee::is_admin) from the start, as a host's own player is.
    pub fn trust(&mut self, peer: PeerId) {
        self.handshakes.trust(peer);
    }

    /// Turns newcomers away with [`Disconnect::Refused`] and this reason, or with `None` lets them in again. Players
    /// who are in the game can still come back to it, and a [trusted](Self::trust) peer can still join.
    ///
    /// `wakeline-net`'s host gives a reason of its own during an overload, unless the game has given one.
    pub fn refuse_newcomers(&mut self, reason: Option<&str>) {
        self.refusal = reason.map(|reason| plain_text(reason, MAX_REASON_BYTES));
    }

    /// The reason for which [newcomers are turned away](Self::refuse_newcomers), if they are.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// Says where a peer that has yet to join connects from, for [`Applicant::address`](crate::Applicant::address) and
    /// [`Referee::address`](crate::Referee::address). `wakeline-net`'s host calls it.
    pub fn set_address(&mut self, peer: PeerId, address: SocketAddr) {
        self.applicants.set_address(peer, address);
    }

    pub(super) fn hear_hello(&mut self, now: Duration, peer: PeerId, opening: Opening) {
        if let Some(id) = self.connections.at_peer(peer) {
            return self.handshakes.welcome(id);
        }
        if self.closings.has(peer) || self.applicants.is_waiting(peer) {
            return;
        }
        let hello = match opening {
            Opening::Whole(hello) => Ok(hello),
            Opening::Part(part) => match self.applicants.add_part(peer, part) {
                Some(whole) => wire::from_bytes(&whole).or(Err(Disconnect::Unreadable)),
                None => return,
            },
            Opening::OtherProtocol => {
                Err(Disconnect::DifferentBuild("the network protocol".into()))
            }
        };
        if let Err(reason) = hello.and_then(|hello| self.consider(now, peer, hello)) {
            self.refuse(peer, reason);
        }
    }

    /// Lets in or refuses the applicants whom the game has answered for, or has taken too long over.
    pub(super) fn hear_answers(&mut self, now: Duration) {
        for (peer, verdict) in self.applicants.take_settled(now) {
            match verdict.map_err(refusal).and_then(|login| self.check_room(&login).map(|()| login))
            {
                Ok(login) => self.admit(now, peer, login),
                Err(reason) => self.refuse(peer, reason),
            }
        }
    }

    fn consider(&mut self, now: Duration, peer: PeerId, hello: Hello) -> Result<(), Disconnect> {
        let Hello { fingerprint, name, greeting, key } = hello;
        if let Some(what) = self.rules.build.first_difference(&fingerprint) {
            return Err(Disconnect::DifferentBuild(what.into()));
        }
        let login = Box::new(Login {
            name: plain_text(&name, MAX_NAME_BYTES),
            greeting,
            key,
            is_admin: self.handshakes.take_trust(peer),
            address: self.applicants.take_address(peer),
            ..Login::default()
        });
        // Whether a login needs room depends on its account, which only the answer gives.
        if self.rules.hooks.admit_later.is_none() {
            self.check_room(&login)?;
        } else if self.applicants.waiting() >= self.config.max_applicants {
            return Err(Disconnect::Refused(TOO_MANY.into()));
        }
        self.simulation.admits(&login).map_err(refusal)?;
        match self.simulation.ask_about(&login) {
            Some(question) => {
                self.applicants.wait(peer, login, question, now + self.config.admission_timeout)
            }
            None => self.admit(now, peer, login),
        }
        Ok(())
    }

    fn check_room(&self, login: &Login) -> Result<(), Disconnect> {
        match &self.refusal {
            _ if self.simulation.known_as(login).is_some() => Ok(()),
            _ if self.world().players().len() >= self.config.max_players => Err(Disconnect::Full),
            Some(reason) if !login.is_admin => Err(Disconnect::Refused(reason.clone())),
            _ => Ok(()),
        }
    }

    fn refuse(&mut self, peer: PeerId, reason: Disconnect) {
        self.applicants.forget(peer);
        self.handshakes.close(peer, Some(reason.clone()));
        self.events.push(ServerEvent::Refused { peer, reason });
    }

    fn admit(&mut self, now: Duration, peer: PeerId, login: Box<Login>) {
        let (name, key, known) = (login.name.clone(), login.key, self.simulation.known_as(&login));
        let player = known.unwrap_or(self.simulation.next_player());
        let encoder = match self.connections.of_player(player) {
            Some(earlier) => {
                self.handle_last_messages(earlier, None);
                self.end_login(earlier, Disconnect::Replaced).hand_over()
            }
            None => FrameEncoder::new(player),
        };
        if known.is_some() {
            self.inheritance.players.remove(&player);
            self.simulation.apply(Incoming::Rejoin(player, login));
            self.events.push(ServerEvent::Rejoined { peer, player, name });
        } else {
            self.simulation.apply(Incoming::Join(player, login));
            self.events.push(ServerEvent::Joined { peer, player, name });
        }
        self.probe.note(|| ServerNote::Admitted { peer });
        let id = self.connections.insert(peer, player, key);
        let beside = [self.uplinks.insert(player, now), self.encoders.insert(encoder)];
        assert_eq!(beside, [id; 2], "a client's parts come and go together");
        self.handshakes.welcome(id);
    }
}

fn refusal(reason: String) -> Disconnect {
    Disconnect::Refused(plain_text(&reason, MAX_REASON_BYTES))
}
