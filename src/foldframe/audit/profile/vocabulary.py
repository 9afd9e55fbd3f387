"""The words by which a column's name hints at a unit, a category or a measurement."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID_WORDS = _words("id ids uid uuid guid key number no nr nbr num serial")
# A table with such a column has repeated measures, however few the individuals.
INDIVIDUALS = _words("""
    patient subject subj participant person individual respondent child pupil student volunteer
    infant baby athlete worker employee operator judge rater annotator speaker animal rat mouse dog
    cow calf pig sheep goat horse mare bird chick hen fish rabbit monkey specimen
    panelist panellist taster assessor observer examiner referee reviewer listener interviewer
    interviewee donor twin indiv sire ewe lamb steer heifer
    proband informant talker signer coder grader labeler labeller runner swimmer
    piglet boar foal pup puppy hamster lizard turtle
""")
# An experiment is carried out in these, and each has conditions of its own.
BLOCKS = _words("""
    block batch lot run replicate pair litter lab laboratory plate wafer study expt experiment
    clutch
""")
MAKERS = _words("author writer director artist inventor editor composer")
AREAS = _words("""
    village community comm district county state country region town municipality province
    prefecture canton nation fips tract zipcode postcode precinct constituency neighborhood
    neighbourhood city borough parish commune island
    locality township suburb hamlet watershed catchment basin msa cntry governorate oblast
""")
_THINGS = _words("""
    teacher instructor user customer client account member household family couple mother parent
    player doctor physician provider hospital clinic centre center
    paper publication consumer retailer site school classroom firm company employer store shop
    seller vendor merchant device sensor
    machine engine unit team herd brood nest plot tree plant ticket order booking session
    encounter case episode recording video clip scan slide document doc article thread
    conversation dialogue dialog match game trip cluster molecule compound protein item
    product name tailnum station farm ward facility hosp fam psu cultivar genotype clone
    colony hive tank cage tray pond lake river transect quadrat ticker permno gvkey cusip isin
    publisher pollster corp corporation airline driver contestant album movie film book
    candidate symbol airport route branch restaurant hotel vehicle vessel ship boat aircraft turbine
    building dwelling pen flock paddock orchard accession pedigree therapist surgeon nurse dyad
    examinee offender borrower shopper visitor subscriber buyer supplier agent broker
    passenger applicant claimant policyholder tenant resident citizen voter reader viewer
    learner trainee coach manager technician inspector interpreter translator singer
    invoice receipt basket shipment claim contract listing campaign project
    repository repo website app sku upc asin isbn vin mrn npi imei cookie terminal atm
    pump borehole trap camera gauge buoy reef cave burrow
    journal newspaper university warehouse outlet depot factory
    pharmacy club venue stadium lesion image photo song
    sibling mom dam kindred strain isolate
    sample stratum strata stimulus stim electrode neuron subplot parcel vineyard aquarium mesocosm
    investigator practitioner clinician dentist midwife caregiver counselor counsellor tutor
    professor lecturer legislator senator congressman politician defendant inmate lawyer attorney
    pitcher batter goalie jockey wrestler opponent franchise squad crew pilot cashier salesperson
    organization organisation institution agency entity enterprise establishment issuer insurer
    lender dealer distributor contractor landlord advertiser uploader reporter commenter
    hh hhold sch schl ssn orcid pmid doi cik sedol lei iban hostname server
    voyage cruise haul storm earthquake quake tournament fixture playlist podcast
""")
UNITS = ID_WORDS | INDIVIDUALS | BLOCKS | _THINGS | MAKERS | AREAS
CALENDAR = _words("month weekday dow minute hour day week quarter season")
# A few of these are kinds, and many are units: the classes of a school, or its levels of income.
KINDS_OR_UNITS = _words("class title race species model channel topic party plan answer")
CATEGORIES = (
    CALENDAR
    | KINDS_OR_UNITS
    | _words("""
    type subclass category kind grade level rank style condition quality status job
    occupation occ industry sector purpose reason method material exterior colour color
    ethnicity religion education major language genre zone zoning position
    subtype subcategory categ stage phase tier severity priority outcome cause diagnosis dx icd
    treatment treat trt therapy regimen arm mode technology texture shape pattern clarity
    odor odour flavor flavour habitat landuse genus phylum profession degree qualification
    educ edu schooling ethnic denomination nationality marital relationship ideology
    fuel transmission currency denom browser platform format scheme theme
    sport discipline cuisine weather direction continent rating satisfaction opinion
    param parameter variable indicator metric measure attribute analyte
    quartile quintile decile tertile bracket band
""")
)
MEASUREMENTS = _words("""
    area sf sqft size length width height depth weight volume mass distance dist miles km price
    cost amount amt value bal balance limit income salary wage pay earnings debt assets tax fee
    total sum count counts n bytes offset duration minutes seconds hours days weeks months years
    age score rate pct percent ratio mean avg max min speed temp pressure dose calories vit
    altitude elevation frontage budget
    population pop expenses spend sales revenue time date dates pulse bmi tstart tstop
    wgt wght wt rpm mpg mph kmh hp horsepower kwh kg cm mm ml kcal frequency capacity quantity qty
    amnt yrs hrs mins secs tot median average percentage proportion prop fraction share
    diameter radius circumference girth thickness density humidity temperature rainfall
    precipitation precip salinity concentration conc dosage dilution intensity velocity voltage
    torque displacement mileage latency elev slope wavelength acreage acres hectares feet inches
    lbs grams mg cholesterol chol glucose hemoglobin haemoglobin hgb systolic diastolic sbp dbp
    iq gpa tenure experience seniority profit loss losses expenditure expense rent premium
    payment wealth savings gdp turnover discount rooms bedrooms bathrooms
""")
# They order a unit's rows.
STEPS = _words("year time visit wave period step round occasion")
KNOWN = UNITS | CATEGORIES | MEASUREMENTS
