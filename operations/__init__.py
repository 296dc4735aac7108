"""What the commands do without Pulumi's engine: plan, render, audit, list images, and read a live cluster."""
