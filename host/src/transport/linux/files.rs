//! Attributes in sysfs, device files, and interrupts that arrive through them.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Access, access};

use crate::TransportError;
use crate::transport::error::OpenError;

/// Waking from sleep takes about this long, so a job that ends sooner is better watched.
const SPIN: Duration = Duration::from_micros(20);

pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> TransportError {
    move |cause| format!("{}: {cause}", path.display()).into()
}

pub(super) fn text(path: &Path) -> Result<String, TransportError> {
    Ok(fs::read_to_string(path).map_err(at(path))?.trim().into())
}

/// Decimal, or hexadecimal after `0x`.
pub(super) fn parse_number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

pub(super) fn number(path: &Path) -> Result<u64, TransportError> {
    Ok(parse_number(&text(path)?).ok_or_else(|| format!("{} holds no number", path.display()))?)
}

/// What a folder holds, in order. One that is missing holds nothing.
pub(super) fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}

pub(super) fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// What to do, if this process may not have `wanted` of `path`.
pub(super) fn permission_advice(path: &Path, wanted: Access) -> Option<String> {
    let path_text = path.display();
    let advice = format!("this user may not use {path_text}; run `sudo chown $USER {path_text}`, or add a udev rule");
    (access(path, wanted) == Err(rustix::io::Errno::ACCESS)).then_some(advice)
}

/// Opens a device file that is busy for everyone else until the result is closed, by a kill if need be.
pub(super) fn open_alone(path: &Path) -> Result<File, OpenError> {
    permission_advice(path, Access::READ_OK | Access::WRITE_OK).map_or(Ok(()), Err)?;
    let file = File::options().read(true).write(true).open(path).map_err(at(path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(OpenError::Busy),
        Err(TryLockError::Error(cause)) => Err(at(path)(cause).into()),
    }
}

/// Returns whether `file` became readable within `timeout`. It spins before it sleeps, and a signal ends it early.
pub(super) fn becomes_readable(file: BorrowedFd, timeout: Duration) -> Result<bool, TransportError> {
    let start = Instant::now();
    loop {
        let (elapsed, mut files) = (start.elapsed(), [PollFd::new(&file, PollFlags::IN)]);
        let is_spinning = elapsed < SPIN.min(timeout);
        let sleep = if is_spinning { Duration::ZERO } else { timeout.saturating_sub(elapsed) };
        match poll(&mut files, Some(&sleep.try_into()?)) {
            Ok(0) if is_spinning => {}
            Err(rustix::io::Errno::INTR) => return Ok(false),
            ready => return Ok(ready? > 0),
        }
    }
}
