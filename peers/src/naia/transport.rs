//! A transport for naia that only moves bytes between queues, so that the run's own link can carry and count them.

use std::{
    collections::VecDeque,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard},
};

use naia_client::transport::{self as client, IdentityReceiverResult, ServerAddr};
use naia_server::transport as server;
use naia_shared::IdentityToken;

use crate::pipe::Message;

/// Naia tells its peers apart by address. These are only labels: no socket is opened.
fn address_of(client: usize) -> SocketAddr {
    (Ipv4Addr::from_bits(client as u32), 1).into()
}

pub fn client_at(address: &SocketAddr) -> usize {
    let SocketAddr::V4(address) = address else { unreachable!("every label is IPv4") };
    address.ip().to_bits() as usize
}

const SERVER: ServerAddr =
    ServerAddr::Found(SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0));

/// Each with the client that it is to or from.
type Packets = VecDeque<(usize, Vec<u8>)>;

/// Clones share their packets.
#[derive(Clone, Default)]
pub struct Queue {
    packets: Arc<Mutex<Packets>>,
    /// Naia borrows the packet that it reads.
    current: Vec<u8>,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Packets> {
        self.packets.lock().expect("the run has one thread")
    }

    pub fn fill(&self, messages: Vec<Message>) {
        self.lock().extend(messages.into_iter().map(|message| (message.client, message.bytes)));
    }

    pub fn drain(&self) -> Vec<Message> {
        self.lock().drain(..).map(|(client, bytes)| Message::packet(client, bytes)).collect()
    }

    fn pop(&mut self) -> Option<(usize, &[u8])> {
        let (client, bytes) = self.lock().pop_front()?;
        self.current = bytes;
        Some((client, &self.current))
    }
}

/// Stands for naia's HTTP login, which comes before any packet and is not counted.
#[derive(Clone, Default)]
pub struct Login {
    requests: Queue,
    tokens: Queue,
}

#[derive(Clone, Default)]
pub struct ServerSocket {
    pub inbox: Queue,
    pub outbox: Queue,
    pub login: Login,
}

#[derive(Clone)]
pub struct ClientSocket {
    pub client: usize,
    pub inbox: Queue,
    pub outbox: Queue,
    pub login: Login,
}

impl server::Socket for ServerSocket {
    fn listen(self: Box<Self>) -> server::ListenResult {
        let Self { inbox, outbox, login } = *self;
        (Box::new(login.tokens), Box::new(login.requests), Box::new(outbox), Box::new(inbox))
    }
}

impl server::PacketSender for Queue {
    fn send(&self, address: &SocketAddr, payload: &[u8]) -> Result<(), server::SendError> {
        self.lock().push_back((client_at(address), payload.into()));
        Ok(())
    }
}

impl server::PacketReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.pop().map(|(client, bytes)| (address_of(client), bytes)))
    }
}

impl server::AuthReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        server::PacketReceiver::receive(self)
    }
}

impl server::AuthSender for Queue {
    fn accept(&self, address: &SocketAddr, token: &IdentityToken) -> Result<(), server::SendError> {
        server::PacketSender::send(self, address, token.as_bytes())
    }

    fn reject(&self, _: &SocketAddr) -> Result<(), server::SendError> {
        unreachable!("the server asks for no credentials")
    }
}

type Connected = (
    Box<dyn client::IdentityReceiver>,
    Box<dyn client::PacketSender>,
    Box<dyn client::PacketReceiver>,
);

impl client::Socket for ClientSocket {
    fn connect(self: Box<Self>) -> Connected {
        self.connect_with_auth(Vec::new())
    }

    fn connect_with_auth(self: Box<Self>, auth: Vec<u8>) -> Connected {
        self.login.requests.lock().push_back((self.client, auth));
        (self.clone(), self.clone(), self)
    }

    fn connect_with_auth_headers(self: Box<Self>, _: Vec<(String, String)>) -> Connected {
        self.connect()
    }

    fn connect_with_auth_and_headers(
        self: Box<Self>,
        auth: Vec<u8>,
        _: Vec<(String, String)>,
    ) -> Connected {
        self.connect_with_auth(auth)
    }
}

impl client::IdentityReceiver for ClientSocket {
    fn receive(&mut self) -> IdentityReceiverResult {
        match self.login.tokens.lock().pop_front_if(|(client, _)| *client == self.client) {
            Some((_, token)) => {
                IdentityReceiverResult::Success(String::from_utf8_lossy(&token).into())
            }
            None => IdentityReceiverResult::Waiting,
        }
    }
}

impl client::PacketSender for ClientSocket {
    fn send(&self, payload: &[u8]) -> Result<(), client::SendError> {
        self.outbox.lock().push_back((self.client, payload.into()));
        Ok(())
    }

    fn server_addr(&self) -> ServerAddr {
        SERVER
    }
}

impl client::PacketReceiver for ClientSocket {
    fn receive(&mut self) -> Result<Option<&[u8]>, client::RecvError> {
        Ok(self.inbox.pop().map(|(_, bytes)| bytes))
    }

    fn server_addr(&self) -> ServerAddr {
        SERVER
    }
}
