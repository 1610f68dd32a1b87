//! Plays Boat Game between a real server and a real client, with a saboteur on one direction.
//!
//! Arbitrary bytes alone would seldom get past the handshake, so the input is a script of damage to honest datagrams.

use std::time::Duration;

use boatgame_rules::{
    Button, Controls, Land, Newcomer, Notice, Puff, Request, Roster, Setup, Spot, Stroke, Terrain,
    Walker, rules,
};
use wakeline::{
    Carrier, Client, PeerId, Point, Server, ServerConfig, Stick, input::Aim, wire::Value,
};

const TICKS: u32 = 45;
const PEER: PeerId = PeerId(0);

/// It reads a command and its arguments for each datagram, and leaves them alone once it has run out.
#[derive(Default)]
pub struct Saboteur<'a>(pub &'a [u8]);

impl Saboteur<'_> {
    fn take(&mut self, len: usize) -> &[u8] {
        let (taken, rest) = self.0.split_at(len.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn byte(&mut self) -> u8 {
        self.take(1).first().copied().unwrap_or(0)
    }

    fn tamper(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        let (mut bytes, command) = (datagram.to_vec(), self.byte());
        let len = usize::from(command >> 3);
        match command & 7 {
            0..=2 => {}
            3 => return vec![bytes; len % 3],
            4 => return vec![self.take(len * 8).into(), bytes],
            damage => {
                let at =
                    usize::from(u16::from_le_bytes([self.byte(), self.byte()])) % (bytes.len() + 1);
                if damage == 5 {
                    bytes.splice(at.., self.take(len * 4).iter().copied());
                } else {
                    bytes[at..]
                        .iter_mut()
                        .zip(self.take(len))
                        .for_each(|(byte, mask)| *byte ^= mask);
                }
            }
        }
        vec![bytes]
    }
}

#[derive(Default)]
struct Tray(Vec<Vec<u8>>);

impl Carrier for Tray {
    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.0.push(datagram.into());
    }
}

/// The client is an admin who adds a player, digs, shoots and edits, so that every kind of datagram is there to damage.
pub fn play(mut up: Saboteur, mut down: Saboteur) {
    let (rules, island) = (
        rules(Setup { bots: 1, ..Setup::default() }),
        Terrain::new(1).nearest_island(Point::ORIGIN),
    );
    let at = Spot::new(
        island.centre() + (island.dock().along(-6.0) + island.dock().outward.perp() * -14.0),
        1.0,
    );
    let mut server = Server::new(rules.clone(), ServerConfig::default().with_seed(1)).unwrap();
    server.trust(PEER);
    server
        .world_mut()
        .edit_ground::<Land>(at.point, Stroke::RADIUS, &Stroke { at, builds: false })
        .unwrap();
    let (mut client, mut tray) = (Client::new(rules, "Fuzz").unwrap(), Tray::default());
    let Walker { up: upright, speed, .. } = Walker::default();
    let newcomer =
        Newcomer { name: "Ada".into(), at, look: upright, up: upright, speed, is_local: true };
    [Request::Add(newcomer), Request::Roster]
        .iter()
        .for_each(|request| client.send(request).unwrap());

    let mut controls = Controls {
        stick: Stick::new(0.0, 1.0),
        aim: Some(Aim::new(0.0, -0.4)),
        ..Controls::default()
    };
    for tick in 0..TICKS {
        let now = Duration::from_secs(tick.into()) / 60;
        controls.buttons.update(if tick == 24 { Button::SWAP } else { Button::LEFT_TRIGGER });
        client.update(now, controls);
        if let Some(me) = client.view().me().filter(|_| tick % 12 == 0) {
            client.inspect(me);
            _ = client.edit(me, "Walker", Some(5), &Value::Number(9.0));
        }
        _ = (
            client.take_messages::<Puff>(),
            client.take_messages::<Notice>(),
            client.take_messages::<Roster>(),
        );
        for datagram in client.transmit().map(|datagram| up.tamper(datagram)).unwrap_or_default() {
            server.receive(now, PEER, &datagram);
        }
        server.tick(now, &mut tray);
        tray.0
            .drain(..)
            .flat_map(|datagram| down.tamper(&datagram))
            .for_each(|datagram| client.receive(now, &datagram));
    }
}
