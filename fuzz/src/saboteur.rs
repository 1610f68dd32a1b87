//! Arbitrary bytes alone would seldom get past the handshake, so the input is a script of damage to honest datagrams.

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

    pub(crate) fn tamper(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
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
