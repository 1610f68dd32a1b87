//! Reads and writes the text that a host gives to players: where its server is, and which key it has.

use std::{
    fmt,
    net::{Ipv6Addr, SocketAddr},
    str::FromStr,
};

use crate::{error::Error, key::ServerKey};

/// The UDP port of an address that names none.
pub const DEFAULT_PORT: u16 = 4770;

/// Where a server is, and perhaps which key it must prove: `host`, `host:port` or `host:port/key`.
///
/// ```
/// let invite: wakeline_net::Invite = "[::1]".parse()?;
/// assert_eq!(invite.to_string(), "[::1]:4770");
/// # Ok::<(), wakeline_net::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invite {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) key: Option<ServerKey>,
}

impl Invite {
    /// The `host:port` part.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

/// Splits `host` or `host:port`. An IPv6 address needs its brackets only with a port.
pub(crate) fn split_address(address: &str) -> Result<(String, u16), &'static str> {
    let bare = address.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(address);
    if let Ok(ip) = bare.parse::<Ipv6Addr>() {
        return Ok((ip.to_string(), DEFAULT_PORT));
    }
    if let Ok(socket) = address.parse::<SocketAddr>() {
        return Ok((socket.ip().to_string(), socket.port()));
    }
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) => {
            (host, port.parse().or(Err("the port must be a number up to 65535"))?)
        }
        None => (address, DEFAULT_PORT),
    };
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    if host.is_empty() || host.len() > 253 || !host.chars().all(is_name) {
        return Err("write a host name or an IP address, then `:port` if it is not the usual one");
    }
    Ok((host.to_ascii_lowercase(), port))
}

/// An invite is copied out of a sentence, with the marks around it. A host name alone may end in a dot of its own.
fn without_punctuation(text: &str) -> &str {
    let is_mark = |c: char| {
        c.is_whitespace() || "\"'`<>()\u{2018}\u{2019}\u{201c}\u{201d}\u{200b}".contains(c)
    };
    let is_name = !text.contains([':', '/']) && text.contains(char::is_alphabetic);
    let ends = if is_name { ",;!?" } else { ",;!?./" };
    text.trim_start_matches(is_mark).trim_end_matches(|c| is_mark(c) || ends.contains(c))
}

impl FromStr for Invite {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bad = |problem| Error::BadAddress { address: text.into(), problem };
        if text.contains("://") {
            return Err(bad("leave out the part up to `://`"));
        }
        let bare = without_punctuation(text);
        let (address, key) =
            bare.split_once('/').map_or((bare, None), |(address, key)| (address, Some(key)));
        let (host, port) = split_address(address).map_err(bad)?;
        if port == 0 {
            return Err(bad("a server cannot be on port 0"));
        }
        let key = key.map(|key| {
            ServerKey::parse(key)
                .ok_or_else(|| bad("the key after `/` is damaged; copy the whole invite"))
        });
        Ok(Self { host, port, key: key.transpose()? })
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address())?;
        if let Some(key) = self.key {
            write!(f, "/{key}")?;
        }
        Ok(())
    }
}

#[test]
fn an_invite_is_the_same_with_the_marks_of_a_sentence_around_it() {
    let parse = |text: &str| text.parse::<Invite>().unwrap().to_string();
    for clean in ["example.org:4770/fi17hsgn3l2n3v9ilc88gdr6351qmq0f", "[::1]:99", "10.0.0.1:4770"]
    {
        for [before, after] in [["", "/"], ["", "."], ["", "/.\r\n"], ["\"", "\","], ["(<", ">)!"]]
        {
            assert_eq!(parse(&format!("{before}{clean}{after}")), clean);
        }
    }
    assert_eq!([parse("example.org."), parse("10.0.0.1.")], ["example.org.:4770", "10.0.0.1:4770"]);
}
