//! Makes or reads the certificates that browsers see, and renews them. They are apart from the server's identity,
//! and matter only in a handshake, so a new one drops no player.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, SystemTime},
};

use quinn_proto::rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use rcgen::{CertificateParams, KeyPair};
use sha2::{Digest, Sha256};

use crate::{
    error::Error,
    native::{
        identity::self_signed,
        quic::config::{ALPN, provider},
    },
};

const DAY: Duration = Duration::from_secs(86_400);
/// Browsers refuse a hashed certificate that lasts over 14 days. A day at its start allows for their clocks.
const LIFETIME: Duration = DAY.saturating_mul(12);
/// Each certificate is announced for this long, and then used for as long.
const ROTATION: Duration = DAY.saturating_mul(4);
const REREAD_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug)]
struct Issued {
    current: Arc<CertifiedKey>,
    /// Pages hear of it early, so that one which loads just before the change can still connect.
    next: Option<Arc<CertifiedKey>>,
    since: SystemTime,
}

#[derive(Debug)]
pub(super) struct Certificates {
    /// The operator's chain and key.
    files: Option<[PathBuf; 2]>,
    issued: Mutex<Issued>,
}

impl Certificates {
    /// A thread reads the operator's files again, so that a slow disk holds up no connection.
    pub(super) fn new(files: Option<[PathBuf; 2]>) -> Result<Arc<Self>, Error> {
        let issued = match &files {
            Some(files) => {
                Issued { current: read(files)?.into(), next: None, since: SystemTime::now() }
            }
            None => issue(None, SystemTime::now())?,
        };
        let certificates = Arc::new(Self { files, issued: issued.into() });
        if certificates.is_real() {
            let weak = Arc::downgrade(&certificates);
            let watch = move || loop {
                thread::sleep(REREAD_INTERVAL);
                let Some(certificates) = weak.upgrade() else { return };
                certificates.read_again();
            };
            thread::Builder::new()
                .name("wakeline-tls".into())
                .spawn(watch)
                .map_err(Error::system)?;
        }
        Ok(certificates)
    }

    fn read_again(&self) {
        match self.files.as_ref().map(read) {
            Some(Ok(renewed)) => self.at(SystemTime::now()).current = renewed.into(),
            Some(Err(error)) => tracing::warn!("keeping the old certificate, because {error}"),
            None => {}
        }
    }

    pub(super) fn is_real(&self) -> bool {
        self.files.is_some()
    }

    /// What a page must tell its browser to accept. A real certificate needs none.
    pub(super) fn hashes(&self, now: SystemTime) -> Vec<[u8; 32]> {
        let issued = self.at(now);
        let both = issued.next.iter().flat_map(|next| [&issued.current, next]);
        both.map(|certified| Sha256::digest(&certified.cert[0]).into()).collect()
    }

    fn at(&self, now: SystemTime) -> MutexGuard<'_, Issued> {
        let mut issued = self.issued.lock().unwrap_or_else(PoisonError::into_inner);
        // A clock that has gone back counts as a long time.
        let age = now
            .duration_since(issued.since - REREAD_INTERVAL)
            .map_or(Duration::MAX, |age| age.saturating_sub(REREAD_INTERVAL));
        if !self.is_real() && age >= ROTATION {
            let announced = issued.next.clone().filter(|_| age < LIFETIME - ROTATION - DAY);
            match issue(announced, now) {
                Ok(renewed) => *issued = renewed,
                Err(error) => {
                    tracing::warn!("keeping the old certificate, because {error}");
                    issued.since = now;
                }
            }
        }
        issued
    }
}

fn issue(announced: Option<Arc<CertifiedKey>>, now: SystemTime) -> Result<Issued, Error> {
    let fresh = || {
        // Chromium cannot read a certificate that has no extension, so it gets a name.
        let mut params = CertificateParams::new(["wakeline".into()]).map_err(Error::system)?;
        params.not_before = (now - DAY).into();
        params.not_after = (now + LIFETIME).into();
        self_signed(&KeyPair::generate().map_err(Error::system)?, &params).map(Arc::new)
    };
    Ok(Issued { current: announced.map_or_else(fresh, Ok)?, next: Some(fresh()?), since: now })
}

fn read([chain_path, key_path]: &[PathBuf; 2]) -> Result<CertifiedKey, Error> {
    let bad = |path: &Path, problem: &str| Error::File {
        path: path.into(),
        cause: io::Error::other(problem),
    };
    let bytes =
        |path: &Path| std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause });
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&bytes(chain_path)?).collect();
    let chain = chain
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| bad(chain_path, "it holds no PEM certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(&bytes(key_path)?)
        .map_err(|_| bad(key_path, "it holds no PEM private key"))?;
    CertifiedKey::from_der(chain, key, &provider())
        .map_err(|_| bad(key_path, "it is not the key of that certificate"))
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.at(SystemTime::now()).current.clone())
    }
}

/// Tells desktops from browsers by the protocol that they ask for.
#[derive(Debug)]
pub(super) struct CertificateResolver {
    pub(super) desktops: Arc<CertifiedKey>,
    pub(super) browsers: Arc<Certificates>,
}

impl ResolvesServerCert for CertificateResolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let is_desktop = hello.alpn().is_some_and(|mut names| names.any(|name| name == ALPN));
        if is_desktop { Some(self.desktops.clone()) } else { self.browsers.resolve(hello) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_certificate_is_announced_a_turn_before_it_is_used_and_never_used_near_its_end() {
        let (certificates, start) = (Certificates::new(None).unwrap(), SystemTime::now());
        let on_day = |day: u32| certificates.hashes(start + DAY * day);
        let (first, second) = (on_day(0), on_day(4));
        assert!(first.len() == 2 && second[0] == first[1] && !first.contains(&second[1]));
        assert_eq!(on_day(7), second);
        // Nobody has come for so long that the announced one would not last its turn.
        assert!(on_day(12).iter().all(|hash| !second.contains(hash)));
    }

    #[test]
    fn a_real_certificate_is_read_again_and_a_broken_renewal_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
        let renew = || {
            let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
            std::fs::write(&files[0], made.cert.pem()).unwrap();
            std::fs::write(&files[1], made.signing_key.serialize_pem()).unwrap();
            made.cert.der().clone()
        };
        let first = renew();
        let (certificates, start) =
            (Certificates::new(Some(files.clone())).unwrap(), SystemTime::now());
        let current = || certificates.at(start + ROTATION).current.cert[0].clone();
        let second = renew();
        assert_eq!(current(), first);
        certificates.read_again();
        assert!(current() == second && certificates.hashes(start).is_empty());
        std::fs::write(&files[1], KeyPair::generate().unwrap().serialize_pem()).unwrap();
        certificates.read_again();
        assert_eq!(current(), second);
        assert!(
            Certificates::new(Some(files.clone()))
                .unwrap_err()
                .to_string()
                .contains("not the key of that certificate")
        );
    }
}
