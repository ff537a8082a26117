//! The vision commands.

/// The vision commands.
#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Runs the command.
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
