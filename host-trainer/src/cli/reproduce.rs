//! The reproduce commands.

/// The reproduce commands.
#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Runs the command.
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
