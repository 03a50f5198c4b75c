//! A board whose bus is reached through LiteX's UART bridge.
//!
//! At address 0 the board describes itself, in words: [`MAGIC`], the address of the engine's registers, the address and
//! size of its memory, and the number of steps that start that memory. Each step is an address, a value to write
//! there, and the microseconds to wait.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use serialport::{ClearBuffer, ErrorKind, SerialPort};
use tilewright_model::registers::{Command, Register, Status};

use super::error::OpenError;
use super::space::{Lease, Space};
use super::{Remote, Staged};
use crate::sync::lock;
use crate::{DmaMemory, Registers, Transport, TransportError, Wake};

const MAGIC: u32 = u32::from_le_bytes(*b"TWB1");
const DEFAULT_BAUD: u32 = 1_000_000;
const MAX_STEPS: usize = 256;

const WRITE: u8 = 1;
const READ: u8 = 2;
/// The bridge drops a command that takes 100 ms, and this many words take less at any usual baud rate.
const BURST_WORDS: usize = 128;
const COMMAND_LIFE: Duration = Duration::from_millis(120);
const TIMEOUT: Duration = Duration::from_secs(10);
/// There is no interrupt, so the driver polls.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(super) struct Serial {
    bridge: Arc<Bridge>,
    registers: u32,
    space: Arc<Space>,
}

/// The port is gone once an exchange has failed, since a late response would be taken for the next.
struct Bridge(Mutex<Option<Box<dyn SerialPort>>>);

impl Serial {
    pub fn open(path: &str, baud: Option<&str>) -> Result<Self, OpenError> {
        let baud =
            baud.map_or(Ok(DEFAULT_BAUD), |baud| baud.parse().map_err(|_| format!("{baud:?} is no baud rate")))?;
        let port = match serialport::new(path, baud).timeout(TIMEOUT).open() {
            // So the crate reports a port that is locked.
            Err(error) if error.kind() == ErrorKind::NoDevice => return Err(OpenError::Busy),
            port => port?,
        };
        // A process may have been killed in the middle of a command.
        sleep(COMMAND_LIFE);
        port.clear(ClearBuffer::Input)?;
        let bridge = Bridge(Mutex::new(Some(port)));

        let mut head = [0; 5];
        bridge.read(0, &mut head)?;
        let [MAGIC, registers, memory, memory_bytes, steps] = head else {
            return Err("what answers is no Tilewright board; load the bitstream, and check the baud rate".into());
        };
        let serial = Self {
            bridge: bridge.into(),
            registers,
            space: Space::new(memory.into()..u64::from(memory) + u64::from(memory_bytes), Vec::new(), 4096),
        };
        serial.stop_engine()?;
        serial.bridge.start_memory(size_of_val(&head) as u32, (steps as usize).min(MAX_STEPS))?;
        serial.bridge.check_memory(memory, memory_bytes)?;
        Ok(serial)
    }

    /// A job that was left running must not be in the memory while that starts again.
    fn stop_engine(&self) -> Result<(), TransportError> {
        // SAFETY: this starts no job, and the engine has no driver yet.
        unsafe { self.write(Register::Command as u32, Command::Abort.mask()) }?;
        for _ in 0..100 {
            if Status::Running.of(self.read(Register::Status as u32)?) == 0 {
                return Ok(());
            }
        }
        Err("its engine does not stop; load the bitstream again".into())
    }
}

impl Bridge {
    /// Sends a command for `words` at `address`, with `data`, and fills `response`.
    fn exchange(
        &self,
        [command, words]: [u8; 2],
        address: u32,
        data: &[u32],
        response: &mut [u32],
    ) -> Result<(), TransportError> {
        let mut slot = lock(&self.0);
        let mut port = slot.take().ok_or("the serial link has failed; open it again")?;
        let data = [address / 4].into_iter().chain(data.iter().copied()).flat_map(u32::to_be_bytes);
        port.write_all(&Vec::from_iter([command, words].into_iter().chain(data)))
            .and_then(|()| port.read_exact(bytemuck::cast_slice_mut(response)))
            .map_err(|cause| format!("the board does not answer ({cause}); check its bitstream and the baud rate"))?;
        response.iter_mut().for_each(|word| *word = u32::from_be(*word));
        *slot = Some(port);
        Ok(())
    }

    fn read(&self, address: u32, words: &mut [u32]) -> Result<(), TransportError> {
        let mut bursts = (address..).step_by(4 * BURST_WORDS).zip(words.chunks_mut(BURST_WORDS));
        bursts.try_for_each(|(address, words)| self.exchange([READ, words.len() as u8], address, &[], words))
    }

    fn write(&self, address: u32, words: &[u32]) -> Result<(), TransportError> {
        let mut bursts = (address..).step_by(4 * BURST_WORDS).zip(words.chunks(BURST_WORDS));
        bursts.try_for_each(|(address, words)| self.exchange([WRITE, words.len() as u8], address, words, &mut []))
    }

    /// Fails unless the board has `words` at `address`. The link has no checksum, so all data crosses it twice.
    fn confirm(&self, address: u32, words: &[u32]) -> Result<(), TransportError> {
        let mut again = vec![0; words.len()];
        self.read(address, &mut again)?;
        if again != words {
            return Err("the serial link has lost or changed data; check the cable and the baud rate".into());
        }
        Ok(())
    }

    fn read_word(&self, address: u32) -> Result<u32, TransportError> {
        let mut word = [0];
        self.read(address, &mut word).map(|()| word[0])
    }

    /// The board has no CPU, so the host gives the SDRAM its start-up sequence.
    fn start_memory(&self, table: u32, steps: usize) -> Result<(), TransportError> {
        let mut words = vec![0; 3 * steps];
        self.read(table, &mut words)?;
        for &[address, value, microseconds] in words.as_chunks().0 {
            self.write(address, &[value])?;
            if microseconds > 0 {
                // Writes wait in the port's buffers, so the pause starts once a read has come back.
                self.read_word(0)?;
                sleep(Duration::from_micros(microseconds.into()));
            }
        }
        Ok(())
    }

    /// Finds a stuck or crossed address or data line. All of the memory would take minutes.
    fn check_memory(&self, start: u32, bytes: u32) -> Result<(), TransportError> {
        let places = (2..bytes.max(1).ilog2()).map(|bit| (start + (1 << bit), 1 << bit | 1 << (33 - bit)));
        let cases = Vec::from_iter([(start, 0b11)].into_iter().chain(places));
        for flip in [0, u32::MAX] {
            cases.iter().try_for_each(|(address, pattern)| self.write(*address, &[pattern ^ flip]))?;
            for &(address, pattern) in &cases {
                let (found, written) = (self.read_word(address)?, pattern ^ flip);
                if found != written {
                    let fault = format!("{address:#x} reads {found:#010x} after {written:#010x} was written");
                    return Err(format!("its memory fails the check: {fault}").into());
                }
            }
        }
        Ok(())
    }
}

impl Registers for Serial {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.bridge.read_word(self.registers + offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.bridge.write(self.registers + offset, &[value])
    }
}

// SAFETY: the port is locked, so this is the only way to the board, and its leases do not overlap.
unsafe impl Transport for Serial {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let remote = OnBoard { bridge: self.bridge.clone(), lease: self.space.lease(bytes, address_bits)? };
        Ok(Box::new(Staged::new(remote, bytes)?))
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        sleep(timeout.min(POLL_INTERVAL));
        Ok(Wake::Timeout)
    }
}

struct OnBoard {
    bridge: Arc<Bridge>,
    lease: Lease,
}

impl OnBoard {
    fn address_of(&self, word: usize) -> u32 {
        self.lease.addresses.start as u32 + 4 * word as u32
    }
}

// SAFETY: the lease keeps these addresses from everyone else.
unsafe impl Remote for OnBoard {
    fn bus_address(&self) -> u64 {
        self.lease.addresses.start
    }

    fn words(&self) -> usize {
        self.lease.bytes() / 4
    }

    unsafe fn read(&self, first: usize, words: &mut [u32]) -> Result<(), TransportError> {
        self.bridge.read(self.address_of(first), words)?;
        self.bridge.confirm(self.address_of(first), words)?;
        words.iter_mut().for_each(|word| *word = word.to_le());
        Ok(())
    }

    unsafe fn write(&self, first: usize, words: &[u32]) -> Result<(), TransportError> {
        let words = Vec::from_iter(words.iter().map(|&word| u32::from_le(word)));
        self.bridge.write(self.address_of(first), &words)?;
        // This also shows that the words are in memory before a job starts.
        self.bridge.confirm(self.address_of(first), &words)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// 300 words of memory behind a link that flips a bit in the word that it carries at the count of `bad_word`.
    fn board(bad_word: usize) -> OnBoard {
        let (mut far, mut near) = serialport::TTYPort::pair().unwrap();
        [&mut far, &mut near].into_iter().for_each(|end| end.set_timeout(TIMEOUT).unwrap());
        std::thread::spawn(move || {
            let (mut memory, mut head, mut carried) = ([[0u8; 4]; 300], [0; 6], 0);
            while far.read_exact(&mut head).is_ok() {
                let [command, words, address @ ..] = head;
                for word in &mut memory[u32::from_be_bytes(address) as usize..][..words.into()] {
                    let flip = u8::from(carried == bad_word);
                    carried += 1;
                    if command == WRITE {
                        far.read_exact(word).unwrap();
                        word[0] ^= flip;
                    } else {
                        far.write_all(&[word[0] ^ flip, word[1], word[2], word[3]]).unwrap();
                    }
                }
            }
        });
        let lease = Space::new(0..4096, Vec::new(), 4096).lease(1200, 32).unwrap();
        OnBoard { bridge: Bridge(Mutex::new(Some(Box::new(near)))).into(), lease }
    }

    #[test]
    fn a_bit_that_the_link_changes_is_noticed_in_either_direction() {
        let (sent, mut received) = (Vec::from_iter(0..300), [0; 300]);
        for (bad_word, expected) in [(usize::MAX, [true, true]), (140, [false, true]), (740, [true, false])] {
            let board = board(bad_word);
            // SAFETY: the words lie in the lease.
            let are_ok = unsafe { [board.write(0, &sent).is_ok(), board.read(0, &mut received).is_ok()] };
            assert_eq!((are_ok, received[..] == sent), (expected, expected == [true, true]), "{bad_word}");
        }
    }
}
