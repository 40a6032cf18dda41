"""Op-amp models of our own, each with the traits of a family that vendors publish."""

POLE = """G1 0 n {plus} {minus} 1e-3
R1 n 0 1e8
C1 n 0 1.6e-10
B1 {out} 0 V=min(max(v(n),v({low})),v({high}))
"""


def one_pole(pins="INP INN VCC VEE OUT", roles=None, above="", below="", name="amp"):
    """1 MHz, within the rails. `roles` gives the pins in the order in+ in- v+ v- out, if `pins` doesn't."""
    body = POLE.format(
        **dict(zip(("plus", "minus", "high", "low", "out"), (roles or pins).split(), strict=True))
    )
    return f"{above}.subckt {name} {pins}\n{below}{body}.ends\n"


def with_drive(drive, outside=""):
    """One pole, charged by the cards `drive`."""
    return f"{outside}.subckt amp INP INN VCC VEE OUT\n{drive}\nR1 n 0 1e8\nC1 n 0 1.6e-10\nE1 OUT 0 n 0 1\n.ends\n"


# Boyle's: a transistor pair, polynomial sources and diode clamps, under a ladder of labels, for DOS.
BOYLE = """* connections:  non-inverting input
*               | inverting input
*               | | positive power supply
*               | | | negative power supply
*               | | | | output
*               | | | | |
.SUBCKT PAIR/X  1 2 3 4 5
VOS 1 21 {offset}
QA 31 2 33 QIN
QB 32 21 34 QIN
RCA 3 31 6K
RCB 3 32 6K
REA 33 35 2.5K
REB 34 35 2.5K
ITAIL 35 4 DC 15U
CPAIR 31 32 5P
EMID 40 0 POLY(2) (3,0) (4,0) 0 .5 .5
GFIRST 41 0 31 32 166.7U
RFIRST 41 42 100K
VSENSE 42 0 DC 0
CMILLER 41 43 25P
FSECOND 43 40 POLY(3) VSENSE VHIGH VLOW 0 8E6 -8E6 8E6
RSECOND 43 40 80
ROUT 43 5 60
DHIGH 5 44 DCLAMP
VHIGH 3 44 DC 2
DLOW 45 5 DCLAMP
VLOW 45 4 DC 2
.MODEL DCLAMP D(IS=1E-15)
.MODEL QIN NPN(IS=1E-15 BF=300)
.ENDS
\x1a""".replace("\n", "\r\n")

# Behavioural blocks, as a schematic editor writes them. Its mid-supply node takes days to charge from 0 V, and a
# diode with a series resistance is biased hard.
BLOCKS = """*$
.SUBCKT BLOCKS -IN +IN V- V+ OUT
R_TOP V+ $N_0001 QUIET 1MEG
R_FOOT $N_0001 V- QUIET 3MEG
C_SLOW $N_0001 0 1
V_BIAS BIAS 0 3
D_BIAS BIAS 0 1N_REF 2
X_DRIFT +IN SEEN DRIFT PARAMS: DC=1E-5, SLOPE=1U
E_GATE GATED 0 VALUE {IF(V($N_0001)>1 & V(V+,V-)>2, V(SEEN,-IN), 0)}
X_GAIN GATED 0 0 POLE AMPLIFIER PARAMS: GAIN={2*HALF}
+ MOST=2E-4
R_POLE POLE 0 QUIET 100MEG TC=1M,2U
C_POLE POLE 0 160P IC=3
G_CLAMP POLE 0 TABLE {V(POLE)} ((-20,-1)(-12,0))(12,0)(20,1))
E_OUT DRIVEN 0 (POLE,0) 1
S_ON DRIVEN OUT V+ V- _CLOSED
X_ESD OUT V+ V- ESD PARAMS:
.MODEL _CLOSED VSWITCH RON=5 ROFF=1E9 VON=2V VOFF=1V
.ENDS BLOCKS
*$
.SUBCKT AMPLIFIER VC+ VC- IOUT+ IOUT- PARAMS: GAIN=1 MOST=1
G1 IOUT+ IOUT- VALUE = {LIMIT(GAIN*V(VC+,VC-),MOST,-MOST)}
.ENDS
.SUBCKT DRIFT A B PARAMS: DC=0 SLOPE=0
E1 A B VALUE={DC+SLOPE*(TEMP-27)}
.ENDS
.SUBCKT ESD PIN VCC GND
.MODEL ESD_SW VSWITCH(RON=50 ROFF=1E12 VON=500E-3 VOFF=100E-3)
S1 PIN VCC PIN VCC ESD_SW
S2 GND PIN GND PIN ESD_SW
.ENDS
.PARAM HALF={PWR(-0.5,1)*1M}
.MODEL QUIET RES (T_ABS=-273.15)
.MODEL BASE D(IS=1E-15 DEV=5% RS=2K)
.MODEL 1N_REF AKO:BASE D(N=1.1 MFG=Nobody)
.END
"""
